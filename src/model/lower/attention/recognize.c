// Spelt-out attention is found when its last product is lowered. The steps of the nodes before
// that are dropped later, unless something else reads them.
#include "model/lower/attention/attention.h"

#include <float.h>
#include <math.h>

// Added to any score, this or less is the sum.
#define SWALLOWING_FILL (-1e20)

enum { TRACED_NODES = 12 };

typedef struct {
    ScorePattern pattern;
    bool swapped; // the values come first and the weights are transposed, and so is the result
    bool values_transposed;
    Shape scores, result; // as the two products give them
    Shape stack;          // the scores in four axes
    TracedOperand operands[3], masks[MOST_MASKS], head_factors;
} SpeltAttention;

static void set_last_sizes(Shape *shape, int64_t rows, int64_t columns)
{
    shape->size[shape->rank - 2] = rows;
    shape->size[shape->rank - 1] = columns;
}

// The heads are the last axis of the stack, where some node has them apart from the batch.
static Shape find_stack(const SpeltAttention *found)
{
    const Shape *shape = &found->scores;
    for (int i = found->pattern.mask_count; i-- && shape->rank < AXIS_COUNT;)
        if (found->pattern.masks[i].scores.rank >= AXIS_COUNT)
            shape = &found->pattern.masks[i].scores;
    Shape wide = shape_widen(shape, MAX_RANK);
    Shape stack = shape_widen(shape, AXIS_COUNT);
    stack.size[AXIS_B] = shape_span(&wide, 0, MAX_RANK - 3);
    return stack;
}

// Gives the operand a row for each query or key, and the stack of the product that it is in.
static bool fit_operand(Lowering *lowering, SpeltAttention *found, int which, int depth)
{
    static const RepeatRule of_queries[AXIS_COUNT] = {REPEATS_NONE};
    static const RepeatRule of_keys[AXIS_COUNT] = {REPEATS_WHOLE, REPEATS_INSIDE};
    bool values = which == ATTENTION_VALUES;
    int edge = values ? lowering->node->inputs.items[!found->swapped]
                      : found->pattern.product->inputs.items[which];
    bool transposed = values ? found->values_transposed
                             : found->pattern.transposed[which] != (which == ATTENTION_KEYS);
    TracedOperand *traced = &found->operands[which];
    *traced = traced_operand(lowering, edge, depth, !values);
    if (transposed && !traced_swap_last_axes(traced))
        return false;
    Shape whole = values ? found->result : found->scores, stack = found->stack;
    const int64_t *own = &traced->shape.size[traced->shape.rank - 2];
    set_last_sizes(&whole, own[0], own[1]);
    set_last_sizes(&stack, own[0], own[1]);
    return own[0] == found->stack.size[which == ATTENTION_QUERIES ? AXIS_Y : AXIS_X] &&
           traced_fit(traced, &whole, &stack, which == ATTENTION_QUERIES ? of_queries : of_keys);
}

static bool fit_keys(Lowering *lowering, SpeltAttention *found, int depth)
{
    const int64_t *keys = found->operands[ATTENTION_KEYS].shape.size;
    const int64_t *values = found->operands[ATTENTION_VALUES].shape.size;
    return fit_operand(lowering, found, ATTENTION_KEYS, depth) &&
           fit_operand(lowering, found, ATTENTION_VALUES, depth) &&
           keys[AXIS_B] == values[AXIS_B] && keys[AXIS_F] == values[AXIS_F] &&
           keys[AXIS_X] == found->operands[ATTENTION_QUERIES].shape.size[AXIS_X];
}

// PyTorch turns a boolean mask into Where(mask, 0, -inf) again for every attention.
static void prefer_condition(const Lowering *lowering, FoundMask *mask)
{
    const Node *where = pattern_producer(lowering, mask->edge, "Where");
    if (!where || mask->use != MASK_ADD || mask->factor != 1)
        return;
    double chosen[] = {pattern_number(lowering, where->inputs.items[1]),
                       pattern_number(lowering, where->inputs.items[2])};
    bool keeps = chosen[0] == 0;
    if (chosen[!keeps] == 0 && chosen[keeps] <= SWALLOWING_FILL)
        *mask = (FoundMask){where->inputs.items[0], mask->scores, keeps ? MASK_KEEP : MASK_DROP,
                            chosen[keeps], 1};
}

static bool fit_masks(Lowering *lowering, SpeltAttention *found)
{
    static const RepeatRule rules[] = {REPEATS_OUTSIDE, REPEATS_WHOLE, REPEATS_WHOLE,
                                       REPEATS_WHOLE};
    ScorePattern *pattern = &found->pattern;
    if (pattern->mask_count == 1)
        prefer_condition(lowering, pattern->masks);
    int64_t batch = 1;
    for (int i = 0; i < pattern->mask_count; i++) {
        const FoundMask *mask = &pattern->masks[i];
        TracedOperand *traced = &found->masks[i];
        bool fits = false;
        for (int depth = TRACED_NODES; depth >= 0 && !fits; depth -= TRACED_NODES) {
            *traced = traced_operand(lowering, mask->edge, depth, false);
            fits = traced_fit(traced, &mask->scores, &found->stack, rules);
        }
        int64_t own = traced->shape.size[AXIS_B];
        if (!fits || (own > 1 && batch > 1 && own != batch) ||
            (pattern->mask_count > 1 && mask->use != MASK_ADD && mask->fill > SWALLOWING_FILL))
            return false;
        batch = own > 1 ? own : batch;
    }
    return true;
}

static bool fit_head_factors(Lowering *lowering, SpeltAttention *found)
{
    static const RepeatRule rules[] = {REPEATS_WHOLE, REPEATS_WHOLE, REPEATS_WHOLE, REPEATS_WHOLE};
    if (found->pattern.head_factors == NOWHERE)
        return true;
    found->head_factors = traced_operand(lowering, found->pattern.head_factors, 0, false);
    return traced_fit(&found->head_factors, &found->scores, &found->stack, rules);
}

// The edge that this is with its last two axes swapped, or NOWHERE.
static int before_swap(const Lowering *lowering, int edge)
{
    Lowering earlier = *lowering;
    earlier.node = pattern_producer(lowering, edge, "Transpose");
    int order[MAX_RANK], rank = lowering->operands[edge].array.shape.rank;
    bool swaps = earlier.node && transpose_order(&earlier, order);
    for (int i = 0; swaps && i < rank; i++)
        swaps = order[i] == (i < rank - 2 ? i : 2 * rank - 3 - i);
    return swaps ? earlier.node->inputs.items[0] : NOWHERE;
}

// Returns their edge, or NOWHERE.
static int find_weights(const Lowering *lowering, SpeltAttention *found)
{
    const int *inputs = lowering->node->inputs.items;
    bool transposed[2];
    if (!scores_is_product(lowering, lowering->node, transposed))
        return NOWHERE;
    found->swapped = transposed[0] || !scores_find_pattern(lowering, inputs[0], &found->pattern);
    found->values_transposed = found->swapped ? !transposed[0] : transposed[1];
    if (!found->swapped)
        return inputs[0];
    int edge = transposed[1] ? inputs[1] : before_swap(lowering, inputs[1]);
    return edge != NOWHERE && scores_find_pattern(lowering, edge, &found->pattern) ? edge : NOWHERE;
}

static bool find_attention(Lowering *lowering, SpeltAttention *found)
{
    int edge = find_weights(lowering, found);
    if (edge == NOWHERE)
        return false;
    Shape weights = lowering->operands[edge].array.shape;
    Shape values = lowering_input(lowering, !found->swapped).array.shape;
    set_last_sizes(&values, 1, 1);
    if (!shape_broadcast(&weights, &values, &found->result) ||
        shape_count(&found->result) != shape_count(&weights))
        return false;
    found->scores = lowering->operands[found->pattern.product->outputs.items[0]].array.shape;
    found->stack = find_stack(found);
    return (fit_operand(lowering, found, ATTENTION_QUERIES, TRACED_NODES) ||
            fit_operand(lowering, found, ATTENTION_QUERIES, 0)) &&
           (fit_keys(lowering, found, TRACED_NODES) || fit_keys(lowering, found, 0)) &&
           fit_masks(lowering, found) && fit_head_factors(lowering, found);
}

static ScoreMask emit_masks(Lowering *lowering, const SpeltAttention *found)
{
    DataType type = lowering->type;
    lowering->type = TYPE_F32;
    ScoreMask all = {found->pattern.mask_count > 1 ? emit_scalar(lowering, 0) : UNKNOWN_OPERAND};
    for (int i = found->pattern.mask_count; i--;) {
        const FoundMask *mask = &found->pattern.masks[i];
        ScoreMask next = {traced_emit(lowering, &found->masks[i]), mask->use};
        if (mask->factor != 1)
            next.values =
                emit_binary(lowering, next.values, emit_scalar(lowering, mask->factor), MODE_PROD);
        all = found->pattern.mask_count == 1 ? next : mask_join(lowering, all, next, mask->fill);
    }
    lowering->type = type;
    return all;
}

bool pattern_attention(Lowering *lowering, Operand *result)
{
    SpeltAttention spelt, *found = &spelt;
    if (!find_attention(lowering, found))
        return false;
    const ScorePattern *pattern = &found->pattern;
    double scale = pattern->factor * found->operands[ATTENTION_QUERIES].factor *
                   found->operands[ATTENTION_KEYS].factor;
    if (!isnormal((float)scale) || !isfinite((float)pattern->softcap))
        return false;
    Step step = emit_begin(KIND_ATTENTION);
    step.layer.attention.scale = (float)scale;
    step.layer.attention.softcap = (float)pattern->softcap;
    // Equal scores for all keys give their mean.
    bool finite_fill = pattern->mask_count == 1 && pattern->masks[0].use != MASK_ADD &&
                       pattern->masks[0].fill >= -FLT_MAX;
    if (pattern->mask_count)
        step.layer.attention.empty = finite_fill ? EMPTY_MEAN : pattern->empty;
    for (int i = 0; i < pattern->node_count; i++)
        vector_push(&step.nodes, pattern->nodes[i]);
    Operand operands[COUNT_OF(found->operands)];
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        operands[i] = traced_emit(lowering, &found->operands[i]);
    if (pattern->head_factors != NOWHERE)
        operands[ATTENTION_QUERIES] =
            emit_binary(lowering, operands[ATTENTION_QUERIES],
                        traced_emit(lowering, &found->head_factors), MODE_PROD);
    found->result.size[found->result.rank - 1] =
        found->operands[ATTENTION_VALUES].shape.size[AXIS_X];
    *result = emit_reshape(emit_attention(lowering, &step, operands, emit_masks(lowering, found)),
                           &found->result);
    if (found->swapped)
        *result = emit_swap_last_axes(lowering, *result);
    return true;
}
