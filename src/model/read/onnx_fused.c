// ONNX Runtime's optimiser joins standard operators into its own. They are spelt out again, so
// that attention, activations and quantised products are found as in the file that it was given.
#include "model/read/onnx.h"

#include <string.h>

typedef struct {
    Graph *graph;
    Node fused;
} FusedNode;

static int input_at(const FusedNode *whole, size_t position)
{
    return position < whole->fused.inputs.count ? whole->fused.inputs.items[position] : NOWHERE;
}

static int new_edge(const FusedNode *whole)
{
    Graph *graph = whole->graph;
    SCOPED Text name = {0};
    text_printf(&name, "%.200s", graph->edges.items[whole->fused.outputs.items[0]].name);
    do
        text_printf(&name, ":%zu", graph->edges.count);
    while (map_get(&graph->edges_by_name, name.data, NULL));
    return graph_edge(graph, name.data);
}

static int add_output(const FusedNode *whole)
{
    int edge = new_edge(whole);
    graph_add_output(whole->graph, edge, IGNORE_ERROR);
    return edge;
}

// Each part has the name and the type that the file gives the whole.
static int add_part(const FusedNode *whole, const char *operation, const int *inputs, size_t count)
{
    Node *node = graph_add_node(whole->graph, whole->fused.name, operation, whole->fused.type);
    for (size_t i = 0; i < count; i++)
        vector_push(&node->inputs, inputs[i]);
    return add_output(whole);
}

#define ADD_PART(whole, operation, ...) \
    add_part(whole, operation, (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int))

static Array scalar(const FusedNode *whole, double value, bool integer)
{
    Array array = array_list(&whole->graph->pool, 1, integer);
    array_set_real(&array, 0, value);
    array.shape.rank = 0;
    return array;
}

// Of the last part.
static void set_number(const FusedNode *whole, const char *name, double value, bool integer)
{
    Array number = scalar(whole, value, integer);
    node_add_numbers(vector_last(&whole->graph->nodes), name, &number);
}

static int add_scaling(const FusedNode *whole, int edge, double factor)
{
    if (factor == 1)
        return edge;
    int position = new_edge(whole);
    Edge *constant = &whole->graph->edges.items[position];
    constant->constant = constant->shaped = true;
    constant->element = ELEMENT_F32;
    constant->array = scalar(whole, factor, false);
    return ADD_PART(whole, "Mul", edge, position);
}

static void add_sum(const FusedNode *whole, int edge, size_t position)
{
    if (input_at(whole, position) != NOWHERE)
        ADD_PART(whole, "Add", edge, input_at(whole, position));
}

static int last_output(const FusedNode *whole)
{
    return vector_last(&whole->graph->nodes)->outputs.items[0];
}

// The last part gets the attributes that don't start with any of these words, and so refuses those
// that we don't know.
static void pass_attributes(const FusedNode *whole, const char *taken, const char *also_taken)
{
    Node *part = vector_last(&whole->graph->nodes);
    vector_each (attribute, &whole->fused.attributes) {
        if (text_starts_with(attribute->name, taken) ||
            (also_taken && text_starts_with(attribute->name, also_taken)))
            continue;
        if (attribute->text)
            node_add_text(part, attribute->name, attribute->text, strlen(attribute->text));
        else
            node_add_numbers(part, attribute->name, &attribute->numbers);
    }
}

static void quick_gelu(const FusedNode *whole)
{
    int x = input_at(whole, 0);
    int gate =
        ADD_PART(whole, "Sigmoid", add_scaling(whole, x, node_real(&whole->fused, "alpha", 1.702)));
    pass_attributes(whole, "alpha", NULL);
    ADD_PART(whole, "Mul", x, gate);
}

static void fused_matmul(const FusedNode *whole)
{
    static const char rows_inward[] = "i...j->...ij";
    int operands[] = {input_at(whole, 0), input_at(whole, 1)};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        if (node_integer(&whole->fused, i ? "transBatchB" : "transBatchA", 0)) {
            operands[i] = ADD_PART(whole, "Einsum", operands[i]);
            node_add_text(vector_last(&whole->graph->nodes), "equation", rows_inward,
                          strlen(rows_inward));
        }
    }
    int product = add_part(whole, "MatMul", operands, COUNT_OF(operands));
    pass_attributes(whole, "alpha", "transBatch");
    add_scaling(whole, product, node_real(&whole->fused, "alpha", 1));
}

// FusedConv lists its activation's settings, and FusedGemm names them.
static void add_activation(const FusedNode *whole)
{
    static const char prefix[] = "activation_";
    const Attribute *function = node_attribute(&whole->fused, "activation");
    if (!function)
        return;
    ADD_PART(whole, function->text ? function->text : "", last_output(whole));
    bool clips = node_says(&whole->fused, "activation", "Clip");
    vector_each (attribute, &whole->fused.attributes) {
        const Array *numbers = &attribute->numbers;
        if (!text_starts_with(attribute->name, prefix) || !numbers->data)
            continue;
        const char *name = attribute->name + strlen(prefix);
        const char *listed[] = {clips ? "min" : "alpha", clips ? "max" : "beta"};
        for (int64_t i = 0; i < array_count(numbers) && i < (int64_t)COUNT_OF(listed); i++)
            set_number(whole, strcmp(name, "params") == 0 ? listed[i] : name,
                       array_real(numbers, i), false);
    }
}

static void activated_product(const FusedNode *whole)
{
    bool convolves = strcmp(whole->fused.operation, "com.microsoft.FusedConv") == 0;
    int product = ADD_PART(whole, convolves ? "Conv" : "Gemm", input_at(whole, 0),
                           input_at(whole, 1), input_at(whole, 2));
    pass_attributes(whole, "activation", NULL);
    add_sum(whole, product, 3);
    add_activation(whole);
}

// The weights are the second input. Their scale, zero point and bias are at `places`.
static void add_integer_product(const FusedNode *whole, int x, int scale, int zero,
                                const size_t places[3])
{
    int sums =
        ADD_PART(whole, "MatMulInteger", x, input_at(whole, 1), zero, input_at(whole, places[1]));
    pass_attributes(whole, "consumed_inputs", NULL);
    int reals = ADD_PART(whole, "Cast", sums);
    set_number(whole, "to", ELEMENT_F32, true);
    int scales = ADD_PART(whole, "Mul", scale, input_at(whole, places[0]));
    add_sum(whole, ADD_PART(whole, "Mul", reals, scales), places[2]);
}

static void matmul_integer_to_float(const FusedNode *whole)
{
    add_integer_product(whole, input_at(whole, 0), input_at(whole, 2), input_at(whole, 4),
                        (size_t[]){3, 5, 6});
}

static void dynamic_quantize_matmul(const FusedNode *whole)
{
    int x = ADD_PART(whole, "DynamicQuantizeLinear", input_at(whole, 0));
    int scale = add_output(whole), zero = add_output(whole);
    add_integer_product(whole, x, scale, zero, (size_t[]){2, 3, 4});
}

void onnx_spell_out_last_node(Graph *graph)
{
    static const struct {
        const char *operation;
        size_t most_inputs;
        void (*spell_out)(const FusedNode *);
    } known[] = {{"com.microsoft.DynamicQuantizeMatMul", 5, dynamic_quantize_matmul},
                 {"com.microsoft.FusedConv", 4, activated_product},
                 {"com.microsoft.FusedGemm", 3, activated_product},
                 {"com.microsoft.FusedMatMul", 2, fused_matmul},
                 {"com.microsoft.MatMulIntegerToFloat", 7, matmul_integer_to_float},
                 {"com.microsoft.QuickGelu", 1, quick_gelu}};
    FusedNode whole = {graph, *vector_last(&graph->nodes)};
    const Node *node = &whole.fused;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcmp(node->operation, known[i].operation) != 0 || node->outputs.count != 1 ||
            node->outputs.items[0] == NOWHERE || node->inputs.count > known[i].most_inputs)
            continue;
        graph->nodes.count--;
        known[i].spell_out(&whole);
        graph->edges.items[last_output(&whole)].producer = NOWHERE;
        graph->edges.items[node->outputs.items[0]].producer = (int)graph->nodes.count - 1;
        vector_last(&graph->nodes)->outputs.items[0] = node->outputs.items[0];
        node_free(&whole.fused);
        return;
    }
}
