// Operators that move elements: transposes and concatenation.
#include "model/lower/emit.h"
#include "model/lower/override/override.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Shape shape;
    int order[MAX_RANK];
} Permutation;

static void remove_axis(Permutation *permutation, int axis)
{
    Shape *shape = &permutation->shape;
    int kept = 0;
    for (int i = 0; i < shape->rank; i++)
        if (permutation->order[i] != axis)
            permutation->order[kept++] = permutation->order[i] - (permutation->order[i] > axis);
    shape->rank--;
    memmove(shape->size + axis, shape->size + axis + 1, (shape->rank - axis) * sizeof(int64_t));
}

// Drops axes of size 1, and joins those that stay neighbours.
static void simplify(Permutation *permutation)
{
    Shape *shape = &permutation->shape;
    for (int axis = shape->rank; axis--;)
        if (shape->size[axis] == 1)
            remove_axis(permutation, axis);
    for (int i = shape->rank - 1; i > 0; i--) {
        int axis = permutation->order[i];
        if (permutation->order[i - 1] == axis - 1) {
            shape->size[axis - 1] *= shape->size[axis];
            remove_axis(permutation, axis);
        }
    }
}

// Of up to four axes.
static Operand permute(Lowering *lowering, Operand operand, const Permutation *permutation)
{
    Shape shape = shape_widen(&permutation->shape, AXIS_COUNT);
    int added = AXIS_COUNT - permutation->shape.rank;
    Step step = emit_begin(KIND_PERMUTE);
    emit_read(lowering, &step, emit_reshape(operand, &shape));
    emit_keep_plain(&step);
    for (int axis = added; axis < AXIS_COUNT; axis++)
        step.layer.order[axis] = (Axis)(permutation->order[axis - added] + added);
    return emit_finish(lowering, &step);
}

// Brings the axes forward one at a time, each past those that lie before it.
static Operand permute_in_turns(Lowering *lowering, Operand operand, Permutation rest)
{
    for (int64_t placed = 1; rest.shape.rank > 1;) {
        const Shape *shape = &rest.shape;
        int axis = rest.order[0];
        Permutation turn = {{4,
                             {placed, shape_span(shape, 0, axis), shape->size[axis],
                              shape_span(shape, axis + 1, shape->rank)}},
                            {0, 2, 1, 3}};
        if (axis)
            operand = permute(lowering, operand, &turn);
        placed *= shape->size[axis];
        remove_axis(&rest, axis);
    }
    return operand;
}

Operand emit_transpose(Lowering *lowering, Operand operand, const int *order)
{
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Array result = {.integer = operand.array.integer};
    Permutation whole = {operand.array.shape};
    for (int i = 0; i < whole.shape.rank; i++) {
        shape_append(&result.shape, whole.shape.size[order[i]]);
        whole.order[i] = order[i];
    }
    Permutation simple = whole;
    simplify(&simple);
    if (simple.shape.rank <= 1)
        return emit_reshape(operand, &result.shape);
    if (operand.kind == OPERAND_CONSTANT) {
        bool ok = fold_transpose(lowering->pool, &operand.array, order, &result, lowering->error);
        return lowering_folded(lowering, ok, &result);
    }
    if (emit_as_pixel_shuffle(lowering, &operand, order))
        return emit_reshape(operand, &result.shape);
    if (simple.shape.rank > AXIS_COUNT)
        return emit_reshape(permute_in_turns(lowering, operand, simple), &result.shape);
    operand = permute(lowering, operand, whole.shape.rank == AXIS_COUNT ? &whole : &simple);
    return emit_reshape(operand, &result.shape);
}

bool transpose_order(Lowering *lowering, int order[MAX_RANK])
{
    int rank = lowering_input(lowering, 0).array.shape.rank;
    IntegerList list = lowering_list(lowering, "perm", 1);
    if (list.count > 0 &&
        (list.count != rank || lowering_axes(lowering, &list, rank) != BIT(rank) - 1))
        lowering_invalid(lowering, "its order doesn't name each of %d axes once", rank);
    for (int i = 0; i < rank; i++)
        order[i] = list.count > 0 ? lowering_axis(lowering, list.items[i], rank) : rank - 1 - i;
    return !lowering_failed(lowering);
}

static Operand transpose(Lowering *lowering)
{
    int order[MAX_RANK];
    transpose_order(lowering, order);
    return emit_transpose(lowering, lowering_input(lowering, 0), order);
}

static Operand shuffle_channels(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    const Shape *input = &x.array.shape;
    int axis = lowering_axis(lowering, node_integer(lowering->node, "axis", 1), input->rank);
    int64_t groups = node_integer(lowering->node, "group", 1);
    if (lowering_failed(lowering) || !shape_count(input))
        return x;
    if (groups < 1 || input->size[axis] % groups)
        return lowering_invalid(lowering, "%" PRId64 " groups don't divide its axis", groups);
    Shape split = {4,
                   {shape_span(input, 0, axis), groups, input->size[axis] / groups,
                    shape_span(input, axis + 1, input->rank)}};
    Operand shuffled = emit_transpose(lowering, emit_reshape(x, &split), (const int[]){0, 2, 1, 3});
    return emit_reshape(shuffled, input);
}

static bool joined_shape(Lowering *lowering, const Operand *parts, size_t count, int axis,
                         Shape *shape)
{
    *shape = parts[0].array.shape;
    for (size_t i = 1; i < count && !lowering_failed(lowering); i++) {
        Shape next = parts[i].array.shape;
        next.size[axis] = shape->size[axis] += next.size[axis];
        if (!shape_equal(&next, shape)) {
            lowering_invalid(lowering, "%s and %s can't be joined along axis %d",
                             shape_text(&parts[0].array.shape).text,
                             shape_text(&parts[i].array.shape).text, axis);
        }
    }
    return lowering_check_shape(lowering, shape);
}

// Of two parts or more, but no more than a layer takes.
static Operand add_concat(Lowering *lowering, const Operand *parts, size_t count, int axis)
{
    Shape shape;
    if (!joined_shape(lowering, parts, count, axis, &shape))
        return UNKNOWN_OPERAND;
    bool direct = shape.rank <= AXIS_COUNT;
    Step step = emit_begin(KIND_CONCAT);
    step.layer.axis = direct ? shape_tensor_axis(&shape, axis) : AXIS_F;
    for (size_t i = 0; i < count; i++)
        emit_read(lowering, &step, direct ? parts[i] : emit_around(parts[i], axis));
    return emit_reshape(emit_finish(lowering, &step), &shape);
}

static Operand fold_parts(Lowering *lowering, const Operand *parts, size_t count, int axis,
                          const Shape *shape)
{
    Array result = {*shape, true};
    SCOPED Array *arrays = xcalloc(count, sizeof *arrays);
    for (size_t i = 0; i < count; i++) {
        arrays[i] = parts[i].array;
        result.integer = result.integer && arrays[i].integer;
    }
    bool ok = fold_concat(lowering->pool, arrays, count, axis, &result, lowering->error);
    return lowering_folded(lowering, ok, &result);
}

Operand emit_concat(Lowering *lowering, const Operand *parts, size_t count, int axis)
{
    Shape shape;
    if (!joined_shape(lowering, parts, count, axis, &shape))
        return UNKNOWN_OPERAND;
    bool constant = true;
    for (size_t i = 0; i < count; i++)
        constant = constant && parts[i].kind == OPERAND_CONSTANT;
    if (constant)
        return fold_parts(lowering, parts, count, axis, &shape);

    Operand waiting[LAYER_MAX_INPUTS] = {parts[0]};
    size_t held = 0;
    for (size_t i = 0; i < count; i++) {
        if (!array_count(&parts[i].array))
            continue;
        if (held == LAYER_MAX_INPUTS) {
            waiting[0] = add_concat(lowering, waiting, held, axis);
            held = 1;
        }
        waiting[held++] = parts[i];
    }
    return held > 1 ? add_concat(lowering, waiting, held, axis) : emit_reshape(waiting[0], &shape);
}

static Operand concat(Lowering *lowering)
{
    size_t count =
        lowering->substitutes ? lowering->substitute_count : lowering->node->inputs.count;
    SCOPED Operand *parts = xcalloc(count, sizeof *parts);
    for (size_t i = 0; i < count; i++)
        parts[i] = lowering_input(lowering, i);
    int rank = parts[0].array.shape.rank;
    int axis = lowering_axis(lowering, node_integer(lowering->node, "axis", 1), rank);
    // With one sample in the file, a constant such as a class token is every sample's.
    bool repeats = axis && batch_is_overridden(lowering) && lowering->base->samples == 1;
    int64_t batch = 1;
    for (size_t i = 0; repeats && i < count; i++)
        batch = parts[i].kind == OPERAND_FLOW ? parts[i].array.shape.size[0] : batch;
    for (size_t i = 0; batch == lowering->samples && i < count; i++)
        if (parts[i].kind == OPERAND_CONSTANT && parts[i].array.shape.size[0] == 1 &&
            !lowering->from_input[lowering->node->inputs.items[i]])
            parts[i] = emit_repeat(lowering, parts[i], 0, batch, true);
    return emit_concat(lowering, parts, count, axis);
}

const Operator arrange_operators[] = {
    {"Concat", concat, "D+", "axis"},
    {"ShuffleChannels", shuffle_channels, "D", "axis group"},
    {"Transpose", transpose, "Ds", "perm"},
    {0},
};
