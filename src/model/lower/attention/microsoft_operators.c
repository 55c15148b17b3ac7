// The attention operators of ONNX Runtime's optimiser and model builder, in com.microsoft.
#include "model/lower/attention/attention.h"

#include "base/number.h"

#include <math.h>

// Here a scale of 0 stands for the usual one, as in a layer.
static Step begin_attention(const Lowering *lowering)
{
    Step step = emit_begin(KIND_ATTENTION);
    step.layer.attention.scale = (float)node_real(lowering->node, "scale", 0);
    step.layer.attention.softcap = (float)fmax(node_real(lowering->node, "softcap", 0), 0);
    return step;
}

static Operand take_run(Lowering *lowering, Operand operand, int axis, int64_t first, int64_t count)
{
    const Shape *shape = &operand.array.shape;
    if (axis >= shape->rank || first < 0 || count < 0 || count > shape->size[axis] - first)
        return lowering_invalid(lowering, "%s doesn't have the parts that it should",
                                shape_text(shape).text);
    return emit_take(lowering, operand, axis, &(Stretches){&(Stretch){first, 1, count}, 1}, 0);
}

// It is 0 for a key to hide, or has each sample's length, and then perhaps each one's start.
static ScoreMask padding_mask(Lowering *lowering, size_t position, int64_t batch, int64_t keys)
{
    if (!lowering_has_input(lowering, position))
        return (ScoreMask){UNKNOWN_OPERAND};
    Operand mask = lowering_input(lowering, position);
    Shape shape = mask.array.shape;
    if (shape.rank == 1 && (shape.size[0] == batch || shape.size[0] == 2 * batch)) {
        Operand ends = emit_per_sample(take_run(lowering, mask, 0, 0, batch));
        Operand starts = shape.size[0] == batch
                             ? emit_scalar(lowering, 0)
                             : emit_per_sample(take_run(lowering, mask, 0, batch, batch));
        mask = EMIT_FORMULA(lowering, true, "and(lt(in,in2),ge(in,in3))",
                            emit_positions(lowering, keys, AXIS_X, AXIS_COUNT), ends, starts);
    } else if (shape.rank == 2 || shape.rank == 3) {
        mask.array.shape = (Shape){
            4, {shape.size[0], 1, shape.rank == 3 ? shape.size[1] : 1, shape.size[shape.rank - 1]}};
    } else {
        lowering_unsupported(lowering, "its mask is %s", shape_text(&shape).text);
    }
    Operand filter = emit_scalar(lowering, node_real(lowering->node, "mask_filter_value", -10000));
    DataType type = lowering->type;
    lowering->type = TYPE_F32;
    mask = EMIT_FORMULA(lowering, false, "where(gt(in,0),0,in2)", mask, filter);
    lowering->type = type;
    return (ScoreMask){mask, MASK_ADD};
}

// For Attention and MultiHeadAttention, whose keys and values include the past by now.
static Operand attend(Lowering *lowering, const Operand operands[3], int64_t past, size_t padding)
{
    enum { BIAS = 5 };
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    const int64_t *queries = operands[ATTENTION_QUERIES].array.shape.size;
    int64_t keys = operands[ATTENTION_KEYS].array.shape.size[AXIS_Y];
    ScoreMask mask = mask_join(lowering, padding_mask(lowering, padding, queries[AXIS_B], keys),
                               (ScoreMask){attention_input(lowering, BIAS)}, -INFINITY);
    Step step = begin_attention(lowering);
    if (node_integer(lowering->node, "unidirectional", 0) && queries[AXIS_Y] > 1) {
        if (keys != past + queries[AXIS_Y])
            lowering_unsupported(lowering,
                                 "it is causal, but its queries and new keys differ in number");
        step.layer.attention.causal = true;
        step.layer.attention.past = past;
    }
    return emit_merge_heads(lowering, emit_attention(lowering, &step, operands, mask));
}

// It has the weights of the three projections, and its cache has the keys and then the values.
static Operand projecting_attention(Lowering *lowering)
{
    enum { WEIGHTS = 1, BIAS, PADDING, PAST };
    const Node *node = lowering->node;
    Operand x = lowering_input(lowering, 0), weights = lowering_input(lowering, WEIGHTS);
    IntegerList sizes = lowering_list(lowering, "qkv_hidden_sizes", NO_INPUT);
    if (node_integer(node, "do_rotary", 0) || node_integer(node, "past_present_share_buffer", 0))
        return lowering_unsupported(lowering, "it rotates, or writes into its past");
    if (x.array.shape.rank != 3 || weights.array.shape.rank != 2 ||
        (sizes.count > 0 && sizes.count != 3))
        return lowering_invalid(lowering, "its input, weights or sizes have the wrong shape");
    Operand all = emit_matmul(lowering, x, weights, false), operands[3];
    if (lowering_has_input(lowering, BIAS))
        all = emit_binary(lowering, all, lowering_input(lowering, BIAS), MODE_SUM);
    for (int64_t i = 0, first = 0; i < 3 && !lowering_failed(lowering); i++) {
        int64_t size = sizes.count > 0 ? sizes.items[i] : weights.array.shape.size[1] / 3;
        operands[i] = emit_split_heads(lowering, take_run(lowering, all, 2, first, size),
                                       node_integer(node, "num_heads", 0));
        first += lowering_failed(lowering) ? 0 : size;
    }
    int64_t past = 0;
    for (int i = 0; i < 2 && lowering_has_input(lowering, PAST) && !lowering_failed(lowering);
         i++) {
        Operand old = take_run(lowering, lowering_input(lowering, PAST), 0, i, 1);
        if (old.array.shape.rank != 5)
            return lowering_invalid(lowering, "its past doesn't have 5 axes");
        old.array.shape = shape_widen(&old.array.shape, AXIS_COUNT);
        past = old.array.shape.size[AXIS_Y];
        operands[1 + i] = emit_concat(lowering, (Operand[]){old, operands[1 + i]}, 2, AXIS_Y);
    }
    if (lowering_is_read(lowering, 1) && !lowering_failed(lowering)) {
        Operand parts[] = {operands[ATTENTION_KEYS], operands[ATTENTION_VALUES]};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            parts[i].array.shape = shape_widen(&parts[i].array.shape, 5);
        lowering_set_output(lowering, 1, emit_concat(lowering, parts, COUNT_OF(parts), 0));
    }
    return attend(lowering, operands, past, PADDING);
}

// Queries, keys or values as batch x tokens x features, also from an input that packs several.
static Operand unpack(Lowering *lowering, size_t which)
{
    size_t input = which;
    while (!lowering_has_input(lowering, input))
        input--;
    Operand operand = lowering_input(lowering, input);
    const int64_t *size = operand.array.shape.size;
    if (operand.array.shape.rank != 5)
        return input == which ? operand : lowering_invalid(lowering, "it lacks its keys or values");
    return emit_reshape(take_run(lowering, operand, 3, (int64_t)(which - input), 1),
                        &(Shape){3, {size[0], size[1], size[2] * size[4]}});
}

static Operand multi_head_attention(Lowering *lowering)
{
    enum { BIAS = 3, PADDING, PAST_KEYS = 6 };
    Operand operands[3];
    int64_t first = 0, past = 0;
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        Operand x = unpack(lowering, i);
        if (x.array.shape.rank == 3 && lowering_has_input(lowering, BIAS)) {
            Operand bias =
                take_run(lowering, lowering_input(lowering, BIAS), 0, first, x.array.shape.size[2]);
            first += x.array.shape.size[2];
            x = emit_binary(lowering, x, bias, MODE_SUM);
        }
        // Keys and values with four axes were projected and split in an earlier step.
        if (!i || x.array.shape.rank != AXIS_COUNT)
            x = emit_split_heads(lowering, x, node_integer(lowering->node, "num_heads", 0));
        operands[i] = i ? emit_after_past(lowering, x, PAST_KEYS + i - 1) : x;
        past = operands[i].array.shape.size[AXIS_Y] - x.array.shape.size[AXIS_Y];
        if (i)
            lowering_set_output(lowering, i, operands[i]);
    }
    return attend(lowering, operands, past, PADDING);
}

enum { GROUP_PAST_KEYS = 3, LAST_KEYS = 5, TOTAL_LENGTH, COSINES, SINES, POSITIONS, GROUP_BIAS };

// `positions` is batch x 1 x tokens.
static Operand rotate(Lowering *lowering, Operand x, Operand positions)
{
    if (!lowering_has_input(lowering, COSINES) || !lowering_has_input(lowering, SINES))
        return lowering_invalid(lowering, "it rotates, but has no tables");
    Operand tables[] = {lowering_input(lowering, COSINES), lowering_input(lowering, SINES)};
    const Shape *shape = &tables[0].array.shape;
    int64_t depth = x.array.shape.size[AXIS_X], half = shape->size[1];
    if (shape->rank != 2 || !shape_equal(shape, &tables[1].array.shape) || !half ||
        2 * half > depth)
        lowering_invalid(lowering, "its tables don't fit its heads");
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Rotation lists = emit_rotation(lowering, depth, 2 * half,
                                   node_integer(lowering->node, "rotary_interleaved", 0));
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        tables[i] = emit_gather(lowering, emit_gather(lowering, tables[i], lists.angles, 1, 0),
                                positions, 0, 0);
    return emit_rotated(lowering, x, &lists, tables[0], tables[1]);
}

// Each sample's new entries follow its own `starts` old ones, and zeros fill the rest.
static Operand update_cache(Lowering *lowering, Operand added, size_t past, Operand starts,
                            int64_t length)
{
    Array row = {added.array.shape};
    row.shape.size[AXIS_Y] = 1;
    Operand parts[] = {lowering_has_input(lowering, past) ? lowering_input(lowering, past) : added,
                       added, emit_filled(lowering, &row, 0)};
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Operand rows = EMIT_FORMULA(lowering, true, "where(lt(in,in2),in,in3+min(in-in2,in4))",
                                emit_positions(lowering, length, AXIS_Y, AXIS_COUNT), starts,
                                emit_scalar(lowering, (double)parts[0].array.shape.size[AXIS_Y]),
                                emit_scalar(lowering, (double)added.array.shape.size[AXIS_Y]));
    Operand all = emit_concat(lowering, parts, COUNT_OF(parts), AXIS_Y);
    return lowering_failed(lowering) ? all : emit_gather_along(lowering, all, rows, AXIS_Y);
}

// Of the longest sample, with its past. Where only a run gives it, the file may say.
static int64_t total_length(Lowering *lowering)
{
    Shape present;
    if (lowering_lacks(lowering, TOTAL_LENGTH) && lowering_declared_shape(lowering, 1, &present) &&
        present.rank == AXIS_COUNT && present.size[AXIS_Y] != SIZE_DYNAMIC)
        return present.size[AXIS_Y];
    return lowering_integer(lowering, "total_sequence_length", TOTAL_LENGTH, 0);
}

static bool split_groups(Lowering *lowering, Operand operands[3])
{
    int64_t heads = node_integer(lowering->node, "num_heads", 0);
    int64_t groups = node_integer(lowering->node, "kv_num_heads", 0);
    if (heads < 1 || groups < 1 || groups > heads || heads > INT32_MAX ||
        lowering_has_input(lowering, 1) != lowering_has_input(lowering, 2))
        lowering_invalid(lowering, "its heads or its inputs don't go together");
    for (int i = 0; i < 3 && !lowering_failed(lowering); i++) {
        int64_t own = i ? groups : heads;
        operands[i] = lowering_has_input(lowering, 1)
                          ? emit_split_heads(lowering, lowering_input(lowering, (size_t)i), own)
                          : take_run(lowering,
                                     emit_split_heads(lowering, lowering_input(lowering, 0),
                                                      heads + 2 * groups),
                                     AXIS_F, i ? heads + (i - 1) * groups : 0, own);
    }
    return !lowering_failed(lowering);
}

// Always causal. Each sample has its own length, and the cache may be longer than any.
static Operand group_query_attention(Lowering *lowering)
{
    Operand operands[3];
    int64_t total = total_length(lowering);
    if (node_integer(lowering->node, "smooth_softmax", 0) > 0)
        lowering_unsupported(lowering, "its softmax is smooth");
    if (!split_groups(lowering, operands))
        return UNKNOWN_OPERAND;
    int64_t queries = operands[ATTENTION_QUERIES].array.shape.size[AXIS_Y], length = total;
    if (lowering_has_input(lowering, GROUP_PAST_KEYS))
        length = max_i64(total, lowering_input(lowering, GROUP_PAST_KEYS).array.shape.size[AXIS_Y]);
    if (total < queries || total > INT32_MAX)
        return lowering_invalid(lowering, "its total length doesn't fit its queries");
    Operand ends =
        EMIT_FORMULA(lowering, true, "in+1", emit_per_sample(lowering_input(lowering, LAST_KEYS)));
    Operand starts =
        EMIT_FORMULA(lowering, true, "max(in-in2,0)", ends, emit_scalar(lowering, (double)queries));
    if (node_integer(lowering->node, "do_rotary", 0)) {
        Operand positions =
            lowering_has_input(lowering, POSITIONS)
                ? lowering_input(lowering, POSITIONS)
                : EMIT_FORMULA(lowering, true, "in+in2", starts,
                               emit_positions(lowering, queries, AXIS_X, AXIS_COUNT));
        if (array_count(&positions.array) % max_i64(queries, 1) || !queries)
            lowering_unsupported(lowering, "it doesn't have a position for each token");
        positions.array.shape =
            (Shape){3, {array_count(&positions.array) / max_i64(queries, 1), 1, queries}};
        for (int i = ATTENTION_QUERIES; i <= ATTENTION_KEYS; i++)
            operands[i] = rotate(lowering, operands[i], positions);
    }
    for (size_t i = ATTENTION_KEYS; i <= ATTENTION_VALUES; i++) {
        operands[i] = update_cache(lowering, operands[i], GROUP_PAST_KEYS + i - 1, starts, length);
        lowering_set_output(lowering, i, operands[i]);
    }
    int64_t window = node_integer(lowering->node, "local_window_size", -1);
    ScoreMask mask =
        mask_of_positions(lowering, queries, length, starts, window > 0 ? window - 1 : -1, 0, ends);
    mask = mask_join(lowering, (ScoreMask){attention_input(lowering, GROUP_BIAS)}, mask, -INFINITY);
    Step step = begin_attention(lowering);
    step.layer.attention.empty = EMPTY_ZERO;
    return emit_merge_heads(lowering, emit_attention(lowering, &step, operands, mask));
}

const Operator microsoft_attention_operators[] = {
    {"com.microsoft.Attention", projecting_attention, "DWwddd",
     "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes "
     "rotary_embedding_dim scale unidirectional"},
    {"com.microsoft.GroupQueryAttention", group_query_attention, "DddddDSdddd",
     "do_rotary kv_num_heads local_window_size num_heads qk_output rotary_interleaved scale "
     "smooth_softmax softcap"},
    {"com.microsoft.MultiHeadAttention", multi_head_attention, "Dddwdddd",
     "mask_filter_value num_heads scale unidirectional"},
    {0},
};
