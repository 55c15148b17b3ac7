// Finds what goes into attentions' masks and caches from the graph alone, before any node is
// lowered.
#include "model/lower/operator.h"
#include "model/lower/passes.h"
#include "model/magnitudes.h"

#include <math.h>
#include <string.h>

#define IS_AMONG(node, operators) (names_find(&(Names)NAMES("", operators), (node)->operation) >= 0)

typedef enum { PATH_NONE, PATH_WEIGHTS, PATH_SCORES } AttentionPath;

static const char *const products[] = {"Einsum", "MatMul"};
static const char *const passing[] = {"Add", "Cast",    "Div", "Dropout", "Identity", "Max",
                                      "Mul", "Reshape", "Sub", "Tanh",    "Where"};

// An attention operator's other inputs are computed by products, as a rule.
static bool is_mask_input(const Node *node, size_t position)
{
    static const struct {
        const char *operation;
        size_t position;
    } masks[] = {{"Attention", 3},
                 {"ScaledDotProductAttention", 3},
                 {"com.microsoft.Attention", 5},
                 {"com.microsoft.GroupQueryAttention", 10},
                 {"com.microsoft.MultiHeadAttention", 5}};
    for (size_t i = 0; i < COUNT_OF(masks); i++)
        if (masks[i].position == position && strcmp(masks[i].operation, node->operation) == 0)
            return true;
    return false;
}

// What the network's own layers compute stays in its type.
static bool *find_features(const Graph *graph)
{
    static const char *const layers[] = {"Conv", "Einsum", "Gemm", "MatMul"};
    bool *features = xcalloc(graph->edges.count, sizeof *features);
    vector_each (node, &graph->nodes) {
        bool computed = IS_AMONG(node, layers);
        vector_each (input, &node->inputs)
            computed = computed || (*input != NOWHERE && features[*input]);
        computed = computed && operator_role(operator_find(node->operation), 0) != ROLE_MEASURED;
        vector_each (output, &node->outputs)
            if (*output != NOWHERE)
                features[*output] = computed;
    }
    return features;
}

static bool is_softmax(const Node *node)
{
    return strcmp(node->operation, "Softmax") == 0 || strcmp(node->operation, "LogSoftmax") == 0;
}

static bool reads_any(const Node *node, const bool *flags)
{
    const Operator *row = operator_find(node->operation);
    for (size_t i = 0; i < node->inputs.count; i++)
        if (node->inputs.items[i] != NOWHERE && flags[node->inputs.items[i]] &&
            operator_role(row, i) != ROLE_MEASURED)
            return true;
    return false;
}

static bool exceeds_f16(const Array *array)
{
    double most = magnitudes_of_type(TYPE_F16).most;
    for (int64_t i = 0, count = array->data && !array->integer ? array_count(array) : 0; i < count;
         i++)
        if (fabs(array_real(array, i)) > most && isfinite(array_real(array, i)))
            return true;
    return false;
}

// What may hold a constant, such as the lowest float, that f16 would make infinite.
static bool *find_huge(const Graph *graph, const bool *features)
{
    bool *huge = xcalloc(graph->edges.count, sizeof *huge);
    for (size_t i = 0; i < graph->edges.count; i++)
        huge[i] = graph->edges.items[i].constant && exceeds_f16(&graph->edges.items[i].array);
    vector_each (node, &graph->nodes) {
        int output = node->outputs.count ? node->outputs.items[0] : NOWHERE;
        if (output == NOWHERE || is_softmax(node) || (features[output] && !IS_AMONG(node, passing)))
            continue;
        huge[output] = reads_any(node, huge);
        vector_each (attribute, &node->attributes)
            huge[output] |=
                text_starts_with(attribute->name, "value") && exceeds_f16(&attribute->numbers);
    }
    return huge;
}

// Where no attention layer takes their place, masked scores need f32 until their softmax. What
// passes its weights on has it too, since a conversion would hide the attention.
static void add_masked_scores(const Graph *graph, const AttentionPath *paths, bool *masking)
{
    vector_each (node, &graph->nodes) {
        int output = node->outputs.count ? node->outputs.items[0] : NOWHERE;
        if (output != NOWHERE && (is_softmax(node) || (paths[output] && IS_AMONG(node, passing))))
            masking[output] |= reads_any(node, masking);
    }
}

bool *edge_uses_masking(const Graph *graph, DataType type)
{
    bool *masking = xcalloc(graph->edges.count, sizeof *masking);
    if (type != TYPE_F16)
        return masking;
    SCOPED bool *features = find_features(graph), *huge = find_huge(graph, features);
    SCOPED AttentionPath *paths = xcalloc(graph->edges.count, sizeof *paths);
    for (size_t i = graph->nodes.count; i--;) {
        const Node *node = &graph->nodes.items[i];
        int output = node->outputs.count ? node->outputs.items[0] : NOWHERE;
        AttentionPath path = output != NOWHERE && features[output] ? paths[output] : PATH_NONE;
        if (is_softmax(node))
            path = path == PATH_WEIGHTS || reads_any(node, huge) ? PATH_SCORES : PATH_NONE;
        else if (!IS_AMONG(node, passing))
            path = PATH_NONE;
        const Operator *row = operator_find(node->operation);
        for (size_t position = 0; position < node->inputs.count; position++) {
            int input = node->inputs.items[position];
            if (input == NOWHERE || operator_role(row, position) == ROLE_MEASURED)
                continue;
            if (path || (position == 0 && IS_AMONG(node, products)))
                paths[input] = path ? path : PATH_WEIGHTS;
            masking[input] |=
                !features[input] && (path == PATH_SCORES || is_mask_input(node, position) ||
                                     node_gives_any(node, masking));
        }
    }
    add_masked_scores(graph, paths, masking);
    return masking;
}

bool *edge_uses_past(const Graph *graph)
{
    bool *past = xcalloc(graph->edges.count + 1, sizeof *past);
    vector_each (node, &graph->nodes) {
        bool extends =
            strcmp(node->operation, "Concat") == 0 || strstr(node->operation, "Attention");
        for (size_t i = 0; extends && i < node->inputs.count; i++)
            if (node->inputs.items[i] != NOWHERE && !is_mask_input(node, i))
                past[node->inputs.items[i]] = true;
    }
    return past;
}
