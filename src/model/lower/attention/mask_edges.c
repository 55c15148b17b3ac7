// Finds what goes into attentions' masks from the graph alone, before any node is lowered.
#include "model/lower/operator.h"
#include "model/lower/passes.h"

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

bool *edge_uses_masking(const Graph *graph)
{
    bool *masking = xcalloc(graph->edges.count, sizeof *masking);
    SCOPED bool *features = find_features(graph);
    SCOPED AttentionPath *paths = xcalloc(graph->edges.count, sizeof *paths);
    for (size_t i = graph->nodes.count; i--;) {
        const Node *node = &graph->nodes.items[i];
        int output = node->outputs.count ? node->outputs.items[0] : NOWHERE;
        AttentionPath path = output != NOWHERE && features[output] ? paths[output] : PATH_NONE;
        if (strcmp(node->operation, "Softmax") == 0)
            path = path == PATH_WEIGHTS ? PATH_SCORES : PATH_NONE;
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
    return masking;
}
