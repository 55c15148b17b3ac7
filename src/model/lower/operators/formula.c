// Element-wise steps: how their operands are broadcast, and those that a formula describes.
#include "model/lower/emit.h"

#include <inttypes.h>

static bool broadcast_all(Lowering *lowering, const Operand *operands, size_t count, Shape *shape)
{
    *shape = (Shape){0};
    for (size_t i = 0; i < count && !lowering_failed(lowering); i++) {
        Shape so_far = *shape;
        if (!shape_broadcast(&so_far, &operands[i].array.shape, shape)) {
            lowering_invalid(lowering, "%s and %s can't be broadcast", shape_text(&so_far).text,
                             shape_text(&operands[i].array.shape).text);
        }
    }
    return lowering_check_shape(lowering, shape);
}

// Where the shape doesn't matter, the operands keep the one that they are stored in. A change of
// shape between two steps would keep them from fusing.
static bool keep_stored_shape(const Lowering *lowering, Operand *operands, size_t count,
                              const Shape *shape)
{
    Shape common = {0};
    for (size_t i = 0; i < count; i++) {
        if (operands[i].kind == OPERAND_CONSTANT && array_count(&operands[i].array) == 1)
            continue;
        Shape stored = emit_as_stored(lowering, operands[i]).array.shape;
        if (operands[i].kind != OPERAND_FLOW || shape_count(&stored) != shape_count(shape) ||
            (common.rank && !shape_equal(&stored, &common)))
            return false;
        common = stored;
    }
    for (size_t i = 0; i < count && common.rank; i++)
        operands[i].array.shape =
            operands[i].kind == OPERAND_FLOW ? common : shape_widen(&(Shape){0}, common.rank);
    return common.rank;
}

// A bit for each operand that isn't repeated along the axis.
static uint32_t spanning(const Operand *operands, size_t count, int axis)
{
    uint32_t set = 0;
    for (size_t i = 0; i < count; i++)
        set |= operands[i].array.shape.size[axis] == 1 ? 0 : BIT(i);
    return set;
}

void operands_join_axes(Operand *operands, size_t count)
{
    int rank = 0;
    uint32_t last = 0;
    for (int axis = 0; axis < operands[0].array.shape.rank; axis++) {
        uint32_t set = spanning(operands, count, axis);
        for (size_t i = 0; set && i < count; i++) {
            int64_t *size = operands[i].array.shape.size;
            size[set == last ? rank - 1 : rank] = size[axis] * (set == last ? size[rank - 1] : 1);
        }
        rank += set && set != last;
        last = set ? set : last;
    }
    for (size_t i = 0; i < count; i++)
        operands[i].array.shape.rank = rank;
}

bool emit_align(Lowering *lowering, Operand *operands, size_t count, Shape *shape)
{
    if (!broadcast_all(lowering, operands, count, shape) ||
        keep_stored_shape(lowering, operands, count, shape))
        return !lowering_failed(lowering);
    for (size_t i = 0; i < count; i++)
        operands[i].array.shape = shape_widen(&operands[i].array.shape, shape->rank);
    // Where joining leaves too many axes, the broadcast along the outermost is carried out first.
    while (!lowering_failed(lowering) && operands[0].array.shape.rank > AXIS_COUNT) {
        operands_join_axes(operands, count);
        if (operands[0].array.shape.rank <= AXIS_COUNT)
            break;
        int axis = spanning(operands, count, 0) == BIT(count) - 1;
        int64_t size =
            operands[__builtin_ctz(spanning(operands, count, axis))].array.shape.size[axis];
        for (size_t i = 0; i < count; i++)
            if (operands[i].array.shape.size[axis] == 1)
                operands[i] = emit_repeat(lowering, operands[i], axis, size, false);
    }
    return !lowering_failed(lowering);
}

// A float would round an integer beyond 2^24, so such a result becomes NaN where it arises.
static void guard_integer(Formula *formula)
{
    int result = formula->count - 1;
    TermKind last = formula->terms[result].kind;
    if (last <= TERM_mul || last == TERM_round || last == TERM_trunc)
        formula_finish(formula, formula_add_function(formula, TERM_exact, &result));
}

// A single number is taken as a float. From 2^25 on, its rounding changes no result that is kept.
static void check_constant(Lowering *lowering, const Operand *operand)
{
    const Array *array = &operand->array;
    int64_t count = array_count(array), limit = LARGEST_EXACT_INTEGER;
    if (operand->kind != OPERAND_CONSTANT || !array->integer || !array->data ||
        !lowering_check(lowering, pool_spend(lowering->pool, array_bytes(array), lowering->error)))
        return;
    for (int64_t i = 0; i < count; i++) {
        int64_t value = array_integer(array, i);
        bool rounded = value % 2 && value >= -2 * limit && value <= 2 * limit;
        if ((value < -limit || value > limit) && (count > 1 || rounded))
            lowering_unsupported(lowering, "its integer %" PRId64 " is beyond 2^24", value);
    }
}

static Operand add_chain(Lowering *lowering, Formula formula, Operand *operands, size_t count,
                         bool integer)
{
    Shape shape;
    if (!emit_align(lowering, operands, count, &shape))
        return UNKNOWN_OPERAND;
    Step step = emit_begin(KIND_CHAIN);
    for (const Operand *operand = operands; operand < operands + count; operand++) {
        check_constant(lowering, operand);
        emit_read_as(lowering, &step, *operand,
                     operand->kind == OPERAND_FLOW
                         ? lowering->network->flows.items[operand->flow].tensor.type
                     : operand->array.integer ? TYPE_I32
                                              : TYPE_F32);
    }
    if (integer)
        guard_integer(&formula);
    step.layer.formula = formula;
    step.layer.output.type = integer ? TYPE_I32 : lowering->type;
    return emit_reshape(emit_finish(lowering, &step), &shape);
}

Operand emit_formula(Lowering *lowering, const char *text, const Operand *operands, size_t count,
                     bool integer)
{
    Array result = {.integer = integer}, arrays[FORMULA_MAX_INPUTS];
    if (!broadcast_all(lowering, operands, count, &result.shape))
        return UNKNOWN_OPERAND;
    if (!array_count(&result))
        return emit_filled(lowering, &result, 0);
    Formula formula = formula_of(text);
    Operand copies[FORMULA_MAX_INPUTS];
    bool constant = true;
    for (size_t i = 0; i < count; i++) {
        copies[i] = operands[i];
        arrays[i] = operands[i].array;
        constant = constant && operands[i].kind == OPERAND_CONSTANT;
    }
    if (!constant)
        return add_chain(lowering, formula, copies, count, integer);
    bool ok = fold_formula(lowering->pool, &formula, arrays, count, &result, lowering->error);
    return lowering_folded(lowering, ok, &result);
}

Operand emit_wrap(Lowering *lowering, Operand operand)
{
    Element element = lowering_output_element(lowering);
    const char *text = element == ELEMENT_U8    ? "mod(in,256)"
                       : element == ELEMENT_I8  ? "mod(in+128,256)-128"
                       : element == ELEMENT_U16 ? "mod(in,65536)"
                       : element == ELEMENT_I16 ? "mod(in+32768,65536)-32768"
                                                : NULL;
    return text && operand.array.integer ? EMIT_FORMULA(lowering, true, text, operand) : operand;
}
