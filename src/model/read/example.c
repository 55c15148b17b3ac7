#include "model/read/example.h"

#include "base/random.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    Graph *graph;
    Random random;
    char scope[16]; // that starts the names of nodes: "block3."
} ExampleBuilder;

#define SHAPE(...) (&(Shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})
// Adds a node, and gives its first output, which has the node's name.
#define NODE(name, operation, ...)                           \
    add_node(builder, name, operation, (int[]){__VA_ARGS__}, \
             sizeof((int[]){__VA_ARGS__}) / sizeof(int))

static int add_edge(ExampleBuilder *builder, const char *name)
{
    SCOPED char *whole = xasprintf("%s%s", builder->scope, name);
    return graph_edge(builder->graph, whole);
}

static int add_output(ExampleBuilder *builder, const char *name)
{
    int edge = add_edge(builder, name);
    graph_add_output(builder->graph, edge, IGNORE_ERROR);
    return edge;
}

static int add_node(ExampleBuilder *builder, const char *name, const char *operation,
                    const int *inputs, size_t count)
{
    SCOPED char *whole = xasprintf("%s%s", builder->scope, name);
    Node *node = graph_add_node(builder->graph, whole, operation, operation);
    for (size_t i = 0; i < count; i++)
        vector_push(&node->inputs, inputs[i]);
    return add_output(builder, name);
}

static Array list_of(ExampleBuilder *builder, const Shape *numbers)
{
    Array list = array_list(&builder->graph->pool, (size_t)numbers->rank, true);
    memcpy(list.data, numbers->size, array_bytes(&list));
    return list;
}

// Of the latest node.
static void set_attribute(ExampleBuilder *builder, const char *name, const Shape *numbers)
{
    Array list = list_of(builder, numbers);
    node_add_numbers(vector_last(&builder->graph->nodes), name, &list);
}

static void declare(Edge *edge, const Array *array)
{
    edge->array = *array;
    edge->shaped = true;
    edge->element = array->integer ? ELEMENT_I64 : ELEMENT_F32;
}

static int add_input(ExampleBuilder *builder, const char *name, const Shape *shape, bool integer)
{
    int edge = add_edge(builder, name);
    declare(&builder->graph->edges.items[edge], &(Array){*shape, integer});
    builder->graph->edges.items[edge].array.shape.size[0] = SIZE_DYNAMIC;
    graph_add_input(builder->graph, edge, IGNORE_ERROR);
    return edge;
}

static int add_constant(ExampleBuilder *builder, Array array)
{
    SCOPED char *name = xasprintf("constant%zu", builder->graph->edges.count);
    int edge = add_edge(builder, name);
    declare(&builder->graph->edges.items[edge], &array);
    graph_add_constant(builder->graph, edge, IGNORE_ERROR);
    return edge;
}

static Array floats_of(ExampleBuilder *builder, const Shape *shape)
{
    Array array = array_list(&builder->graph->pool, (size_t)shape_count(shape), false);
    array.shape = *shape;
    return array;
}

static int draw(ExampleBuilder *builder, const Shape *shape, double centre, double reach)
{
    Array array = floats_of(builder, shape);
    for (float *value = array.data, *end = value + array_count(&array); value < end; value++)
        *value = (float)(centre + reach * (2 * random_unit(&builder->random) - 1));
    return add_constant(builder, array);
}

static int linear(ExampleBuilder *builder, const char *name, int x, int64_t in, int64_t out,
                  bool biased)
{
    int y = NODE(name, "MatMul", x, draw(builder, SHAPE(in, out), 0, sqrt(3.0 / (double)in)));
    SCOPED char *sum = xasprintf("%s.bias", name);
    return biased ? NODE(sum, "Add", y, draw(builder, SHAPE(out), 0, 0.1)) : y;
}

static int layer_norm(ExampleBuilder *builder, const char *name, int x, int64_t width)
{
    int gain = draw(builder, SHAPE(width), 1, 0.1);
    return NODE(name, "LayerNormalization", x, gain, draw(builder, SHAPE(width), 0, 0.1));
}

static int rms_norm(ExampleBuilder *builder, const char *name, int x, int64_t width)
{
    return NODE(name, "RMSNormalization", x, draw(builder, SHAPE(width), 1, 0.1));
}

static void set_heads(ExampleBuilder *builder, int64_t of_queries, int64_t of_keys)
{
    set_attribute(builder, "q_num_heads", SHAPE(of_queries));
    set_attribute(builder, "kv_num_heads", SHAPE(of_keys));
}

static void enter_block(ExampleBuilder *builder, int block)
{
    snprintf(builder->scope, sizeof builder->scope, "block%hhu.", (unsigned char)block);
}

// ViT-Tiny/16, which pools its 196 patches instead of having a class token.
static int build_vit(ExampleBuilder *builder)
{
    enum { WIDTH = 192, HIDDEN = 768, HEADS = 3, BLOCKS = 12, PATCH = 16, PATCHES = 196 };
    int x = add_input(builder, "image", SHAPE(1, 3, 224, 224), false);
    x = NODE("patches", "Conv", x, draw(builder, SHAPE(WIDTH, 3, PATCH, PATCH), 0, 0.06));
    set_attribute(builder, "strides", SHAPE(PATCH, PATCH));
    x = NODE("flatten", "Reshape", x, add_constant(builder, list_of(builder, SHAPE(0, WIDTH, -1))));
    x = NODE("tokens", "Transpose", x);
    set_attribute(builder, "perm", SHAPE(0, 2, 1));
    x = NODE("positions", "Add", x, draw(builder, SHAPE(1, PATCHES, WIDTH), 0, 0.5));
    for (int block = 0; block < BLOCKS; block++) {
        enter_block(builder, block);
        int y = layer_norm(builder, "norm1", x, WIDTH);
        int queries = linear(builder, "query", y, WIDTH, WIDTH, true);
        int keys = linear(builder, "key", y, WIDTH, WIDTH, true);
        y = NODE("attention", "Attention", queries, keys,
                 linear(builder, "value", y, WIDTH, WIDTH, true));
        set_heads(builder, HEADS, HEADS);
        x = NODE("residual1", "Add", x, linear(builder, "project", y, WIDTH, WIDTH, true));
        y = linear(builder, "up", layer_norm(builder, "norm2", x, WIDTH), WIDTH, HIDDEN, true);
        y = linear(builder, "down", NODE("gelu", "Gelu", y), HIDDEN, WIDTH, true);
        x = NODE("residual2", "Add", x, y);
    }
    *builder->scope = '\0';
    x = layer_norm(builder, "norm", x, WIDTH);
    x = NODE("pool", "ReduceMean", x, add_constant(builder, list_of(builder, SHAPE(1))));
    set_attribute(builder, "keepdims", SHAPE(0));
    return linear(builder, "head", x, WIDTH, 1000, true);
}

static int angle_table(ExampleBuilder *builder, int64_t positions, int64_t pairs,
                       double (*function)(double))
{
    Array table = floats_of(builder, SHAPE(positions, pairs));
    for (int64_t row = 0; row < positions; row++)
        for (int64_t pair = 0; pair < pairs; pair++)
            array_set_real(&table, row * pairs + pair,
                           function((double)row * pow(10000, -(double)pair / (double)pairs)));
    return add_constant(builder, table);
}

// One step of a Llama-like decoder, with grouped heads and a cache of 127 tokens.
static int build_decoder(ExampleBuilder *builder)
{
    enum { WIDTH = 256, HIDDEN = 704, HEADS = 4, GROUPS = 2, DEPTH = 64, BLOCKS = 4 };
    enum { SHARED = GROUPS * DEPTH, PAST = 127, WORDS = 4096 };
    int token = add_input(builder, "token", SHAPE(1, 1), true);
    int position = add_input(builder, "position", SHAPE(1, 1), true);
    int cosines = angle_table(builder, PAST + 1, DEPTH / 2, cos);
    int sines = angle_table(builder, PAST + 1, DEPTH / 2, sin);
    int x = NODE("embed", "Gather", draw(builder, SHAPE(WORDS, WIDTH), 0, 1), token);
    for (int block = 0; block < BLOCKS; block++) {
        enter_block(builder, block);
        int past_keys = add_input(builder, "past_keys", SHAPE(1, GROUPS, PAST, DEPTH), false);
        int past_values = add_input(builder, "past_values", SHAPE(1, GROUPS, PAST, DEPTH), false);
        int y = rms_norm(builder, "norm1", x, WIDTH);
        int queries = linear(builder, "query", y, WIDTH, WIDTH, false);
        int keys = linear(builder, "key", y, WIDTH, SHARED, false);
        int values = linear(builder, "value", y, WIDTH, SHARED, false);
        queries = NODE("rotate_query", "RotaryEmbedding", queries, cosines, sines, position);
        set_attribute(builder, "num_heads", SHAPE(HEADS));
        keys = NODE("rotate_key", "RotaryEmbedding", keys, cosines, sines, position);
        set_attribute(builder, "num_heads", SHAPE(GROUPS));
        y = NODE("attention", "Attention", queries, keys, values, NOWHERE, past_keys, past_values);
        set_heads(builder, HEADS, GROUPS);
        vector_push(&builder->graph->outputs, add_output(builder, "keys"));
        vector_push(&builder->graph->outputs, add_output(builder, "values"));
        x = NODE("residual1", "Add", x, linear(builder, "project", y, WIDTH, WIDTH, false));
        y = rms_norm(builder, "norm2", x, WIDTH);
        int gate = linear(builder, "gate", y, WIDTH, HIDDEN, false);
        gate = NODE("silu", "Mul", gate, NODE("sigmoid", "Sigmoid", gate));
        y = NODE("gated", "Mul", gate, linear(builder, "up", y, WIDTH, HIDDEN, false));
        x = NODE("residual2", "Add", x, linear(builder, "down", y, HIDDEN, WIDTH, false));
    }
    *builder->scope = '\0';
    return linear(builder, "head", rms_norm(builder, "norm", x, WIDTH), WIDTH, WORDS, false);
}

static const char *const names[] = {"example:decoder", "example:vit"};
static int (*const builders[COUNT_OF(names)])(ExampleBuilder *) = {build_decoder, build_vit};
const Names example_model_names = NAMES("example", names);

bool example_is_model(const char *path)
{
    return names_find(&example_model_names, path) >= 0;
}

bool example_build(const char *path, Graph *graph, Error *error)
{
    graph->format = xstrdup("built in, with random weights");
    graph->opset = 23;
    ExampleBuilder *builder = &(ExampleBuilder){graph, {1}};
    int result = builders[names_find(&example_model_names, path)](builder);
    int logits = NODE("logits", "Identity", result);
    // The caches come after it.
    vector_push(&graph->outputs, logits);
    memmove(graph->outputs.items + 1, graph->outputs.items,
            (graph->outputs.count - 1) * sizeof logits);
    graph->outputs.items[0] = logits;
    return graph_sort(graph, error);
}
