// Gathers, at positions that may be constant or computed.
#include "model/lower/emit.h"

#include <inttypes.h>

// The elements of a longer list aren't known until the model is run.
enum { LONGEST_RUN = 4096 };

// Those that are computed are checked on the device.
static void check_positions(Lowering *lowering, const Operand *positions, int64_t size)
{
    const Array *array = &positions->array;
    if (!array->integer)
        lowering_invalid(lowering, "its indices are not integers");
    if (lowering_failed(lowering) || positions->kind != OPERAND_CONSTANT || !array->data ||
        !lowering_check(lowering, pool_spend(lowering->pool, array_bytes(array), lowering->error)))
        return;
    for (int64_t i = 0, count = array_count(array); i < count; i++) {
        int64_t index = array_integer(array, i);
        if (index < -size || index >= size) {
            lowering_invalid(lowering, "index %" PRId64 " is outside its axis of %" PRId64, index,
                             size);
            return;
        }
    }
}

// A layer has four axes, so with more, those on either side of the axis are joined.
static void join_sides(Lowering *lowering, Operand *data, Operand *positions, int axis)
{
    Operand *both[] = {data, positions};
    for (int other = 0, rank = data->array.shape.rank; other < rank; other++)
        for (int i = 0; i < 2 && other != axis && !lowering_failed(lowering); i++)
            if (both[i]->array.shape.size[other] == 1)
                *both[i] = emit_repeat(lowering, *both[i], other, both[!i]->array.shape.size[other],
                                       false);
    *data = emit_around(*data, axis);
    *positions = emit_around(*positions, axis);
}

Operand emit_gather_along(Lowering *lowering, Operand data, Operand positions, int axis)
{
    Array result = {.integer = data.array.integer};
    Shape sides = data.array.shape;
    check_positions(lowering, &positions, sides.size[axis]);
    sides.size[axis] = 1;
    if (!shape_broadcast(&sides, &positions.array.shape, &result.shape))
        lowering_invalid(lowering, "its indices of %s don't fit its input of %s",
                         shape_text(&positions.array.shape).text,
                         shape_text(&data.array.shape).text);
    if (!lowering_check_shape(lowering, &result.shape))
        return UNKNOWN_OPERAND;
    if (!array_count(&result))
        return emit_filled(lowering, &result, 0);
    if (data.kind == OPERAND_CONSTANT && positions.kind == OPERAND_CONSTANT) {
        bool ok = fold_gather(lowering->pool, &data.array, &positions.array, axis, &result,
                              lowering->error);
        return lowering_folded(lowering, ok, &result);
    }
    if (data.array.shape.size[axis] > LARGEST_EXACT_INTEGER)
        return lowering_unsupported(lowering, "its axis has more than 2^24 entries");
    if (result.shape.rank > AXIS_COUNT) {
        join_sides(lowering, &data, &positions, axis);
        axis = 1;
    }
    Step step = emit_begin(KIND_GATHER);
    step.layer.axis = shape_tensor_axis(&data.array.shape, axis);
    // Only a feature map has a use for other layouts.
    Shape stored = emit_as_stored(lowering, data).array.shape;
    bool open = data.kind == OPERAND_FLOW && shape_equal(&stored, &data.array.shape);
    emit_read(lowering, &step, data);
    emit_read(lowering, &step, positions);
    step.layer.output.type = step.layer.inputs[0].type;
    if (!open)
        emit_keep_plain(&step);
    return emit_reshape(emit_finish(lowering, &step), &result.shape);
}

// Whether the positions are a run of neighbours, which a crop takes, and often without a copy.
static bool find_run(const Operand *positions, int64_t size, Stretch *run)
{
    const Array *list = &positions->array;
    int64_t count = array_count(list);
    if (positions->kind != OPERAND_CONSTANT || !list->data || !list->integer || !count ||
        count > LONGEST_RUN)
        return false;
    int64_t first = array_integer(list, 0);
    *run = (Stretch){first < 0 ? first + size : first, 1, count};
    bool adjoin = run->first >= 0 && run->first <= size - count;
    for (int64_t i = 1; adjoin && i < count; i++)
        adjoin = array_integer(list, i) == first + i;
    return adjoin;
}

Operand emit_gather(Lowering *lowering, Operand data, Operand positions, int axis, int batch_axes)
{
    const Shape *input = &data.array.shape, *list = &positions.array.shape;
    if (input->rank - 1 + list->rank - batch_axes > MAX_RANK)
        lowering_unsupported(lowering, "its output has more than %d axes", MAX_RANK);
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Shape shape = {0};
    for (int i = 0; i < input->rank; i++)
        for (int j = batch_axes; j < (i == axis ? list->rank : batch_axes + 1); j++)
            shape_append(&shape, i == axis ? list->size[j] : input->size[i]);
    if (!lowering_check_shape(lowering, &shape))
        return UNKNOWN_OPERAND;
    Stretch run;
    if (!batch_axes && find_run(&positions, input->size[axis], &run))
        return emit_reshape(emit_take(lowering, data, axis, &(Stretches){&run, 1}, 0), &shape);
    int64_t count = shape_span(list, batch_axes, list->rank);
    if (batch_axes || input->rank != AXIS_COUNT || list->rank > 1) {
        Shape parts = {3,
                       {shape_span(input, 0, batch_axes), shape_span(input, batch_axes, axis),
                        input->size[axis]}};
        int64_t inner = shape_span(input, axis + 1, input->rank);
        if (inner != 1)
            shape_append(&parts, inner);
        data = emit_reshape(data, &parts);
        axis = 2;
    }
    Shape along = shape_widen(&(Shape){0}, input->rank);
    along.size[0] = shape_span(list, 0, batch_axes);
    along.size[axis] = count;
    return emit_reshape(emit_gather_along(lowering, data, emit_reshape(positions, &along), axis),
                        &shape);
}

static int read_batch_axes(Lowering *lowering, const Shape *input, const Shape *list, int most)
{
    int64_t count = node_integer(lowering->node, "batch_dims", 0);
    count += count < 0 ? list->rank : 0;
    bool fits = count >= 0 && count <= most && count <= list->rank;
    for (int axis = 0; fits && axis < count; axis++)
        fits = input->size[axis] == list->size[axis];
    if (!fits)
        lowering_invalid(lowering, "its input and its indices don't share their batch axes");
    return fits ? (int)count : 0;
}

static Operand gather(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), positions = lowering_input(lowering, 1);
    const Array *list = &positions.array;
    int axis =
        lowering_axis(lowering, lowering_integer(lowering, "axis", 2, 0), x.array.shape.rank);
    int batch_axes = read_batch_axes(lowering, &x.array.shape, &list->shape, axis);
    return emit_gather(lowering, x, positions, axis, batch_axes);
}

static Operand gather_elements(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), positions = lowering_input(lowering, 1);
    const Shape *list = &positions.array.shape;
    int axis = lowering_axis(lowering, node_integer(lowering->node, "axis", 0), x.array.shape.rank);
    for (int i = 0; i < list->rank && !lowering_failed(lowering); i++) {
        if (list->rank != x.array.shape.rank ||
            (i != axis && list->size[i] > x.array.shape.size[i]))
            lowering_invalid(lowering, "its indices of %s don't fit its input",
                             shape_text(list).text);
        else if (i != axis && list->size[i] < x.array.shape.size[i])
            x = emit_crop(lowering, x, i, 0, list->size[i]);
    }
    if (!list->rank)
        return lowering_invalid(lowering, "its indices are a scalar");
    return emit_gather_along(lowering, x, positions, axis);
}

Operand emit_flat_positions(Lowering *lowering, Operand tuples, const Shape *input, int first)
{
    Shape shape = tuples.array.shape;
    int64_t length = shape.rank ? shape.size[--shape.rank] : 0;
    if (length < 1 || length > input->rank - first || !tuples.array.integer)
        return lowering_invalid(lowering, "its indices of %s don't fit its input of %s",
                                shape_text(&tuples.array.shape).text, shape_text(input).text);
    Operand flat = emit_scalar(lowering, 0);
    for (int i = 0; i < length; i++) {
        Operand part = emit_crop(lowering, tuples, shape.rank, i, 1);
        flat = EMIT_FORMULA(lowering, true,
                            "where(and(ge(in2,-in3),lt(in2,in3)),in*in3+mod(in2,in3),in4)", flat,
                            part, emit_scalar(lowering, (double)input->size[first + i]),
                            emit_scalar(lowering, (double)shape_span(input, first, first + i + 1)));
    }
    return emit_reshape(flat, &shape);
}

static Operand gather_tuples(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), tuples = lowering_input(lowering, 1);
    const Shape *input = &x.array.shape, *list = &tuples.array.shape;
    int first = read_batch_axes(lowering, input, list,
                                (input->rank < list->rank ? input->rank : list->rank) - 1);
    Operand positions = emit_flat_positions(lowering, tuples, input, first);
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    int end = first + (int)list->size[list->rank - 1];
    Shape joined = {0};
    for (int axis = 0; axis < input->rank; axis = axis == first ? end : axis + 1)
        shape_append(&joined, axis == first ? shape_span(input, first, end) : input->size[axis]);
    return emit_gather(lowering, emit_reshape(x, &joined), positions, first, first);
}

// IR's, as in a shifted window.
static Operand roll(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    IntegerList shifts = lowering_list(lowering, "shift", 1),
                axes = lowering_list(lowering, "axes", 2);
    if (shifts.count != 1 && shifts.count != axes.count)
        return lowering_invalid(lowering, "it needs one shift, or one for each axis");
    for (int i = 0; i < axes.count && !lowering_failed(lowering); i++) {
        int axis = lowering_axis(lowering, axes.items[i], x.array.shape.rank);
        int64_t size = x.array.shape.size[axis];
        int64_t moved = size ? (shifts.items[shifts.count > 1 ? i : 0] % size + size) % size : 0;
        Stretch parts[] = {{size - moved, 1, moved}, {0, 1, size - moved}};
        if (moved)
            x = emit_take(lowering, x, axis, &(Stretches){parts, COUNT_OF(parts)}, 0);
    }
    return x;
}

const Operator gather_operators[] = {
    {"Gather", gather, "DDs", "axis batch_dims"},
    {"GatherElements", gather_elements, "DD", "axis"},
    {"GatherND", gather_tuples, "DD", "batch_dims"},
    {"Roll", roll, "DSS"},
    {0},
};
