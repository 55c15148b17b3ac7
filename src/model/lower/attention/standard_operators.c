// Attention as one operator: ONNX's, and OpenVINO's ScaledDotProductAttention.
#include "model/lower/attention/attention.h"

#include "base/number.h"

#include <math.h>

enum { MASK = 3, PAST_KEYS, PAST_VALUES, KEY_LENGTHS };
enum { PRESENT_KEYS = 1, PRESENT_VALUES, SCORES };
enum { AFTER_SCALE, AFTER_SOFTCAP, AFTER_MASK, AFTER_SOFTMAX };

// The keys that it is too short for are hidden.
static ScoreMask given_mask(Lowering *lowering, int64_t keys)
{
    ScoreMask mask = {attention_input(lowering, MASK)};
    if (mask.values.kind == OPERAND_UNKNOWN)
        return mask;
    DataType type = lowering->type;
    lowering->type = TYPE_F32;
    if (mask.values.array.integer && lowering_input_element(lowering, MASK) == ELEMENT_BOOL)
        mask.use = MASK_KEEP;
    else if (mask.values.array.integer)
        mask.values = EMIT_FORMULA(lowering, false, "in", mask.values);
    Array rest = {mask.values.array.shape, mask.values.array.integer};
    rest.shape.size[AXIS_X] = keys - rest.shape.size[AXIS_X];
    if (rest.shape.size[AXIS_X] > 0 && !lowering_failed(lowering)) {
        Operand parts[] = {mask.values,
                           emit_filled(lowering, &rest, mask.use == MASK_KEEP ? 0 : -INFINITY)};
        mask.values = emit_concat(lowering, parts, COUNT_OF(parts), AXIS_X);
    }
    lowering->type = type;
    return mask;
}

// What the windows and the keys' lengths hide, and with `causal` what that does.
static ScoreMask position_mask(Lowering *lowering, const Operand operands[3], int64_t past,
                               bool causal)
{
    int64_t left = node_integer(lowering->node, "left_window_size", -1);
    int64_t right = causal ? 0 : node_integer(lowering->node, "right_window_size", -1);
    int64_t queries = operands[ATTENTION_QUERIES].array.shape.size[AXIS_Y];
    int64_t keys = operands[ATTENTION_KEYS].array.shape.size[AXIS_Y];
    Operand offset = emit_scalar(lowering, (double)past), length = emit_scalar(lowering, INFINITY);
    if (lowering_has_input(lowering, KEY_LENGTHS)) {
        length = emit_per_sample(lowering_input(lowering, KEY_LENGTHS));
        offset =
            EMIT_FORMULA(lowering, true, "in-in2", length, emit_scalar(lowering, (double)queries));
    } else if (left < 0 && right < 0) {
        return (ScoreMask){UNKNOWN_OPERAND};
    }
    return mask_of_positions(lowering, queries, keys, offset, left, right, length);
}

// The optional output of the scores, which the layer never stores, is computed apart.
static Operand emit_scores(Lowering *lowering, const Layer *layer, const Operand operands[3],
                           ScoreMask mask)
{
    int64_t stage = node_integer(lowering->node, "qk_matmul_output_mode", AFTER_SCALE);
    int64_t group = layer->inputs[0].size[AXIS_F] / layer->inputs[ATTENTION_KEYS].size[AXIS_F];
    Operand keys = emit_repeat(lowering, operands[ATTENTION_KEYS], AXIS_F, group, false);
    Operand scores = emit_matmul(lowering, operands[ATTENTION_QUERIES], keys, true);
    scores =
        emit_binary(lowering, scores, emit_scalar(lowering, layer->attention.scale), MODE_PROD);
    if (stage >= AFTER_SOFTCAP && layer->attention.softcap != 0)
        scores = EMIT_FORMULA(lowering, false, "in2*tanh(in/in2)", scores,
                              emit_scalar(lowering, layer->attention.softcap));
    if (stage >= AFTER_MASK && layer->attention.causal)
        mask = mask_join(lowering, mask,
                         position_mask(lowering, operands, layer->attention.past, true), -INFINITY);
    if (stage >= AFTER_MASK)
        scores = mask_join(lowering, (ScoreMask){scores}, mask, -INFINITY).values;
    if (stage < AFTER_SOFTMAX)
        return emit_convert(lowering, scores, lowering->type);
    Step softmax = emit_begin(KIND_SOFTMAX);
    softmax.layer.axes = BIT(AXIS_X);
    emit_read(lowering, &softmax, scores);
    return EMIT_FORMULA(lowering, false, "where(eq(in,in),in,0)", emit_finish(lowering, &softmax));
}

// A scale of 0 stands for the usual one in a layer.
static void set_scale(Lowering *lowering, Step *step, double scale)
{
    step->layer.attention.scale = isnan(scale) ? 0 : (float)scale;
    if (!isnan(scale) && !isnormal(step->layer.attention.scale))
        lowering_unsupported(lowering, "its scale is %g", scale);
}

static Operand attention(Lowering *lowering)
{
    const Node *node = lowering->node;
    bool merged = lowering_input(lowering, 0).array.shape.rank == 3;
    Operand operands[3];
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        int64_t heads = node_integer(node, i ? "kv_num_heads" : "q_num_heads", 0);
        operands[i] = lowering_input(lowering, i);
        if (operands[i].array.shape.rank != AXIS_COUNT)
            operands[i] = emit_split_heads(lowering, operands[i], heads);
    }
    int64_t added = operands[ATTENTION_KEYS].array.shape.size[AXIS_Y];
    for (size_t i = 0; i < 2; i++) {
        operands[1 + i] = emit_after_past(lowering, operands[1 + i], PAST_KEYS + i);
        lowering_set_output(lowering, PRESENT_KEYS + i, operands[1 + i]);
    }
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    int64_t keys = operands[ATTENTION_KEYS].array.shape.size[AXIS_Y], past = keys - added;
    bool causal = node_integer(node, "is_causal", 0);
    // The layer has one offset for all samples.
    bool own_causal = causal && added && !lowering_has_input(lowering, KEY_LENGTHS);
    ScoreMask mask =
        mask_join(lowering, given_mask(lowering, keys),
                  position_mask(lowering, operands, past, causal && !own_causal), -INFINITY);
    Step step = emit_begin(KIND_ATTENTION);
    set_scale(lowering, &step, node_real(node, "scale", NAN));
    step.layer.attention.softcap = (float)fmax(node_real(node, "softcap", 0), 0);
    step.layer.attention.causal = own_causal;
    step.layer.attention.past = own_causal ? past : 0;
    if (mask.values.kind != OPERAND_UNKNOWN) // as ONNX Runtime has it
        step.layer.attention.empty = mask.use == MASK_ADD ? EMPTY_ZERO_IF_LOWEST : EMPTY_ZERO;
    Operand result = emit_attention(lowering, &step, operands, mask);
    if (lowering_is_read(lowering, SCORES) && !lowering_failed(lowering))
        lowering_set_output(lowering, SCORES, emit_scores(lowering, &step.layer, operands, mask));
    return merged ? emit_merge_heads(lowering, result) : result;
}

// In four axes, and repeated along the stack wherever the layer can't do that itself.
static Operand fit_stack(Lowering *lowering, Operand operand, const Shape *stack,
                         const RepeatRule rules[AXIS_COUNT])
{
    Shape own = shape_widen(&operand.array.shape, stack->rank), whole = *stack, both;
    int rank = stack->rank;
    whole.size[rank - 2] = own.size[rank - 2];
    whole.size[rank - 1] = own.size[rank - 1];
    if (operand.array.shape.rank > rank || !shape_broadcast(&own, &whole, &both) ||
        !shape_equal(&both, &whole))
        return lowering_invalid(lowering, "%s can't be broadcast to its stack",
                                shape_text(&own).text);
    if (!lowering_check_shape(lowering, &whole))
        return UNKNOWN_OPERAND;
    Shape four = shape_widen(&whole, AXIS_COUNT);
    four.size[AXIS_B] = shape_span(&whole, 0, rank - 3);
    TracedOperand traced = {operand, index_map_dense(shape_count(&own)), own, 1};
    if (!shape_count(&whole))
        return lowering_unsupported(lowering, "it computes with an empty tensor");
    if (traced_fit(&traced, &whole, &four, rules))
        return emit_reshape(operand, &traced.shape);
    operand.array.shape = own;
    for (int axis = 0; axis < rank; axis++)
        operand = emit_repeat(lowering, operand, axis, whole.size[axis] / own.size[axis], false);
    return emit_reshape(operand, &four);
}

// Any axes before the last two are broadcast, and a causal one ignores its mask.
static Operand scaled_dot_product(Lowering *lowering)
{
    static const RepeatRule whole[AXIS_COUNT] = {REPEATS_NONE};
    static const RepeatRule of_keys[AXIS_COUNT] = {REPEATS_WHOLE, REPEATS_WHOLE};
    static const RepeatRule of_mask[AXIS_COUNT] = {REPEATS_OUTSIDE, REPEATS_WHOLE};
    Shape stack = {3, {1, 1, 1}}, stacks[3];
    for (size_t i = 0; i < COUNT_OF(stacks); i++) {
        Shape own = lowering_input(lowering, i).array.shape, before = stack;
        if (own.rank >= 3)
            own.size[own.rank - 2] = own.size[own.rank - 1] = 1;
        if (own.rank < 3 || !shape_broadcast(&before, &own, &stack))
            return lowering_invalid(lowering, "its input %zu has the wrong shape", i + 1);
        stacks[i] = own;
    }
    if (!lowering_check_shape(lowering, &stack))
        return UNKNOWN_OPERAND;
    Operand operands[3];
    bool alike = shape_equal(&stacks[ATTENTION_KEYS], &stacks[ATTENTION_VALUES]);
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        operands[i] =
            fit_stack(lowering, lowering_input(lowering, i), &stack, i && alike ? of_keys : whole);
    Step step = emit_begin(KIND_ATTENTION);
    set_scale(lowering, &step, lowering_real(lowering, "scale", 4, NAN));
    step.layer.attention.causal = node_integer(lowering->node, "causal", 0);
    ScoreMask mask = {UNKNOWN_OPERAND};
    if (lowering_has_input(lowering, MASK) && !step.layer.attention.causal &&
        lowering_input(lowering, MASK).array.shape.rank) { // A scalar stands for none.
        mask.values = fit_stack(lowering, lowering_input(lowering, MASK), &stack, of_mask);
        mask.use = mask.values.array.integer ? MASK_KEEP : MASK_ADD;
        step.layer.attention.empty = EMPTY_ZERO;
    }
    Operand result = emit_attention(lowering, &step, operands, mask);
    stack.size[stack.rank - 2] = result.array.shape.size[AXIS_Y];
    stack.size[stack.rank - 1] = result.array.shape.size[AXIS_X];
    return emit_reshape(result, &stack);
}

const Operator attention_operators[] = {
    {"Attention", attention, "DDDdddd",
     "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode right_window_size "
     "scale softcap softmax_precision"},
    {"ScaledDotProductAttention", scaled_dot_product, "DDDds", "causal"},
    {0},
};
