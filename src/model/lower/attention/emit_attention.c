// What every form of attention is made of.
#include "model/lower/attention/attention.h"

#include <inttypes.h>
#include <math.h>

// A mask is computed in f32, whatever the network's type.
static Operand mask_formula(Lowering *lowering, const char *text, const Operand *operands,
                            size_t count)
{
    DataType type = lowering->type;
    lowering->type = TYPE_F32;
    Operand result = emit_formula(lowering, text, operands, count, false);
    lowering->type = type;
    return result;
}

Operand emit_attention(Lowering *lowering, Step *step, const Operand operands[3], ScoreMask mask)
{
    for (int i = ATTENTION_QUERIES; i <= ATTENTION_VALUES; i++)
        emit_read(lowering, step, operands[i]);
    if (mask.values.kind != OPERAND_UNKNOWN) {
        Operand values = mask.values.array.integer ? mask_formula(lowering, "in", &mask.values, 1)
                                                   : emit_convert(lowering, mask.values, TYPE_F32);
        emit_read_as(lowering, step, values, TYPE_F32);
        step->layer.output.type = lowering->type;
        step->layer.attention.mask = mask.use;
    }
    emit_keep_plain(step);
    return emit_finish(lowering, step);
}

static Operand apply_mask(Lowering *lowering, Operand scores, ScoreMask mask, double fill)
{
    static const char *const texts[] = {[MASK_ADD] = "in+in2",
                                        [MASK_KEEP] = "where(in2,in,in3)",
                                        [MASK_DROP] = "where(in2,in3,in)"};
    Operand operands[] = {scores, mask.values, emit_scalar(lowering, fill)};
    return mask_formula(lowering, texts[mask.use], operands, mask.use == MASK_ADD ? 2 : 3);
}

ScoreMask mask_join(Lowering *lowering, ScoreMask first, ScoreMask second, double fill)
{
    if (first.values.kind == OPERAND_UNKNOWN || second.values.kind == OPERAND_UNKNOWN)
        return first.values.kind == OPERAND_UNKNOWN ? second : first;
    if (first.use != MASK_ADD)
        first.values = apply_mask(lowering, emit_scalar(lowering, 0), first, fill);
    return (ScoreMask){apply_mask(lowering, first.values, second, fill), MASK_ADD};
}

ScoreMask mask_of_positions(Lowering *lowering, int64_t queries, int64_t keys, Operand offset,
                            int64_t left, int64_t right, Operand length)
{
    Operand operands[] = {
        emit_positions(lowering, keys, AXIS_X, AXIS_COUNT),
        emit_positions(lowering, left < 0 && right < 0 ? 1 : queries, AXIS_Y, AXIS_COUNT),
        offset,
        emit_scalar(lowering, left < 0 ? INFINITY : (double)left),
        emit_scalar(lowering, right < 0 ? INFINITY : (double)right),
        length};
    return (ScoreMask){mask_formula(lowering,
                                    "t:in-in2-in3,or(or(lt(t,-in4),gt(t,in5)),ge(in,in6))",
                                    operands, COUNT_OF(operands)),
                       MASK_DROP};
}

static const int heads_first[] = {0, 2, 1, 3};

Operand emit_split_heads(Lowering *lowering, Operand operand, int64_t heads)
{
    const Shape *shape = &operand.array.shape;
    if (shape->rank != 3 || heads < 1 || shape->size[2] % heads)
        return lowering_invalid(lowering, "%s can't be split into %" PRId64 " heads",
                                shape_text(shape).text, heads);
    Shape split = {4, {shape->size[0], shape->size[1], heads, shape->size[2] / heads}};
    return emit_transpose(lowering, emit_reshape(operand, &split), heads_first);
}

Operand emit_merge_heads(Lowering *lowering, Operand operand)
{
    const int64_t *size = operand.array.shape.size;
    return emit_reshape(emit_transpose(lowering, operand, heads_first),
                        &(Shape){3, {size[0], size[2], size[1] * size[3]}});
}

Operand emit_after_past(Lowering *lowering, Operand operand, size_t past)
{
    if (!lowering_has_input(lowering, past) || lowering_failed(lowering))
        return operand;
    return emit_concat(lowering, (Operand[]){lowering_input(lowering, past), operand}, 2, AXIS_Y);
}

Operand attention_input(Lowering *lowering, size_t position)
{
    if (!lowering_has_input(lowering, position))
        return UNKNOWN_OPERAND;
    Operand operand = lowering_input(lowering, position);
    if (operand.array.shape.rank > AXIS_COUNT)
        return lowering_invalid(lowering, "its input %zu has more than 4 axes", position + 1);
    operand.array.shape = shape_widen(&operand.array.shape, AXIS_COUNT);
    return operand;
}

Operand emit_per_sample(Operand list)
{
    return emit_reshape(list, &(Shape){4, {array_count(&list.array), 1, 1, 1}});
}
