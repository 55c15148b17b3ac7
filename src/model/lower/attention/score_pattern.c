// Walks back from the weights of an attention's values. Every node on the way has been lowered, so
// it is well formed, and its edges have their shapes.
#include "model/lower/attention/attention.h"

#include <float.h>
#include <math.h>
#include <string.h>

// A Where that gives a score no more than this leaves its key no weight beside any other.
#define HIDING_FILL (-1e4)

enum { MOST_VISITS = 200 };

typedef struct {
    const Lowering *lowering;
    Shape weights;
    int visits;
} ScoreSearch;

static bool is(const Node *node, const char *operation)
{
    return strcmp(node->operation, operation) == 0;
}

static const Shape *shape_of(const Lowering *lowering, int edge)
{
    return &lowering->operands[edge].array.shape;
}

// As in "bhid,bhjd->bhij": the same stack for all three, and then two letters.
static bool is_plain_einsum(const Node *node, bool transposed[2])
{
    SCOPED_STRINGS Strings parts = einsum_parts(node);
    size_t length = strlen(parts.items[0]);
    if (parts.count != 3 || length < 2)
        return false;
    const char *ends[3];
    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i];
        if (strlen(part) != length || strncmp(part, parts.items[0], length - 2) != 0)
            return false;
        ends[i] = part + length - 2;
        for (const char *label = part; *label; label++)
            if (*label == '.' ? label >= ends[i] : strchr(label + 1, *label) != NULL)
                return false;
    }
    transposed[0] = ends[0][0] != ends[2][0];
    transposed[1] = ends[1][1] != ends[2][1];
    char summed = ends[0][!transposed[0]];
    return ends[0][transposed[0]] == ends[2][0] && ends[1][!transposed[1]] == ends[2][1] &&
           ends[1][transposed[1]] == summed && !strchr(ends[2], summed);
}

bool scores_is_product(const Lowering *lowering, const Node *node, bool transposed[2])
{
    transposed[0] = node_integer(node, "transA", 0);
    transposed[1] = node_integer(node, "transB", 0);
    if (node->inputs.count != 2 ||
        (!is(node, "MatMul") && !(is(node, "Einsum") && is_plain_einsum(node, transposed))))
        return false;
    vector_each (edge, &node->inputs) {
        const Array *array = &lowering->operands[*edge].array;
        if (array->shape.rank < 2 || array->integer || !array_count(array))
            return false;
    }
    return true;
}

// Whether the edge has a score for each weight, perhaps in another stack.
static bool holds_scores(const ScoreSearch *search, int edge)
{
    const Shape *shape = shape_of(search->lowering, edge), *weights = &search->weights;
    return shape->rank >= 2 && shape_count(shape) == shape_count(weights) &&
           memcmp(&shape->size[shape->rank - 2], &weights->size[weights->rank - 2],
                  2 * sizeof *shape->size) == 0;
}

static bool note_node(const Lowering *lowering, const Node *node, ScorePattern *pattern)
{
    if (!node || pattern->node_count == MOST_SCORE_NODES)
        return false;
    pattern->nodes[pattern->node_count++] = (int)(node - lowering->graph->nodes.items);
    return true;
}

static bool find_product(ScoreSearch *search, int edge, ScorePattern *pattern);

// Goes on from the node's input at `side`, and keeps the mask only if that leads to a product.
// NOLINTNEXTLINE(misc-no-recursion)
static bool find_behind_mask(ScoreSearch *search, const Node *node, int side, FoundMask mask,
                             ScorePattern *pattern)
{
    ScorePattern longer = *pattern;
    if (pattern->softcap != 0 || pattern->mask_count == MOST_MASKS ||
        !holds_scores(search, node->outputs.items[0]))
        return false;
    mask.scores = *shape_of(search->lowering, node->outputs.items[0]);
    longer.masks[longer.mask_count++] = mask;
    if (!find_product(search, node->inputs.items[side], &longer))
        return false;
    *pattern = longer;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool find_behind_where(ScoreSearch *search, const Node *node, ScorePattern *pattern)
{
    for (int side = 1; side <= 2; side++) {
        FoundMask mask = {node->inputs.items[0], .use = side == 1 ? MASK_KEEP : MASK_DROP,
                          .factor = 1};
        mask.fill =
            pattern->factor * pattern_number(search->lowering, node->inputs.items[3 - side]);
        if (mask.fill <= HIDING_FILL)
            return find_behind_mask(search, node, side, mask, pattern);
    }
    return false;
}

// A layer keeps its scores and weights in f32, which is nearer than what the model rounds them to.
static bool rounds_to_half(const Node *node)
{
    return is(node, "Cast") && node_integer(node, "to", ELEMENT_OTHER) == ELEMENT_F16;
}

// As in cosine attention. Returns the product's edge, or NOWHERE.
static int pass_head_factors(const Lowering *lowering, const Node *node, ScorePattern *pattern)
{
    for (int side = 0; side < 2 && is(node, "Mul") && !node_attribute(node, "axis"); side++) {
        int scores = node->inputs.items[side], factors = node->inputs.items[!side];
        const Shape *shape = shape_of(lowering, factors);
        if (shape->rank > 2 && shape_span(shape, shape->rank - 2, shape->rank) == 1 &&
            (pattern_producer(lowering, scores, "MatMul") ||
             pattern_producer(lowering, scores, "Einsum"))) {
            pattern->head_factors = factors;
            return scores;
        }
    }
    return NOWHERE;
}

// The input that a node passes on, scaled or bounded; or NOWHERE.
static int pass_node(const Lowering *lowering, const Node *node, ScorePattern *pattern)
{
    double number;
    int scaled = traced_scaling(lowering, node, &number);
    if (scaled != NOWHERE) {
        pattern->factor *= number;
        return scaled;
    }
    if (is(node, "Tanh") && pattern->softcap == 0) {
        pattern->softcap = pattern->factor;
        return node->inputs.items[0];
    }
    if (is(node, "Max") && node->inputs.count == 2 && !pattern->mask_count &&
        pattern->factor == 1 && pattern_number(lowering, node->inputs.items[1]) == -FLT_MAX) {
        pattern->empty = EMPTY_MEAN;
        return node->inputs.items[0];
    }
    if (traced_is_reshape(lowering, node) ||
        (rounds_to_half(node) && lowering->network->type == TYPE_F16))
        return node->inputs.items[0];
    return pass_head_factors(lowering, node, pattern);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool find_product(ScoreSearch *search, int edge, ScorePattern *pattern)
{
    const Lowering *lowering = search->lowering;
    const Node *node = pattern_producer(lowering, edge, NULL);
    if (++search->visits > MOST_VISITS || !note_node(lowering, node, pattern) ||
        shape_count(shape_of(lowering, edge)) != shape_count(&search->weights))
        return false;
    if (scores_is_product(lowering, node, pattern->transposed)) {
        pattern->product = node;
        return holds_scores(search, edge);
    }
    if (is(node, "Where"))
        return find_behind_where(search, node, pattern);
    bool subtracts = is(node, "Sub");
    if ((subtracts || is(node, "Add")) && !node_attribute(node, "axis")) {
        for (int side = 0; side < 2 - subtracts; side++) {
            FoundMask mask = {node->inputs.items[!side],
                              .factor = subtracts ? -pattern->factor : pattern->factor};
            if (find_behind_mask(search, node, side, mask, pattern))
                return true;
        }
        return false;
    }
    int before = pass_node(lowering, node, pattern);
    return before != NOWHERE && find_product(search, before, pattern);
}

// Where(IsNaN(x), 0, x), which PyTorch puts after the softmax for queries that see no key.
static bool zeroes_nans(const Lowering *lowering, const Node *node, ScorePattern *pattern)
{
    const Node *test =
        is(node, "Where") ? pattern_producer(lowering, node->inputs.items[0], "IsNaN") : NULL;
    return test && pattern_input(lowering, test, 0) == pattern_input(lowering, node, 2) &&
           pattern_number(lowering, node->inputs.items[1]) == 0 &&
           note_node(lowering, test, pattern);
}

static bool sums_over_keys(const ScoreSearch *search, const Node *softmax)
{
    const Shape *shape = shape_of(search->lowering, softmax->inputs.items[0]);
    int64_t axis = node_integer(softmax, "axis", search->lowering->graph->opset < 13 ? 1 : -1);
    return (axis == -1 || axis == shape->rank - 1) &&
           shape->size[shape->rank - 1] == search->weights.size[search->weights.rank - 1];
}

// A model that gives out the weights computes them anyway.
static bool is_output(const Graph *graph, int edge)
{
    vector_each (output, &graph->outputs)
        if (*output == edge)
            return true;
    return false;
}

bool scores_find_pattern(const Lowering *lowering, int weights, ScorePattern *pattern)
{
    ScoreSearch search = {lowering, *shape_of(lowering, weights)};
    *pattern = (ScorePattern){.factor = 1, .head_factors = NOWHERE, .empty = EMPTY_NAN};
    for (int edge = weights;;) {
        const Node *node = pattern_producer(lowering, edge, NULL);
        if (!note_node(lowering, node, pattern) || is_output(lowering->graph, edge))
            return false;
        if (is(node, "Softmax"))
            return sums_over_keys(&search, node) &&
                   find_product(&search, node->inputs.items[0], pattern);
        bool guards = zeroes_nans(lowering, node, pattern);
        if (!guards && !traced_is_reshape(lowering, node) && !rounds_to_half(node))
            return false;
        pattern->empty = guards ? EMPTY_ZERO : pattern->empty;
        edge = node->inputs.items[guards ? 2 : 0];
    }
}
