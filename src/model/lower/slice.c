// Slices, splits and gathers, at positions that are constant.
#include "model/lower/emit.h"

#include "base/number.h"

#include <inttypes.h>

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return min_i64(max_i64(value, least), most);
}

// Python's operand[start:end:step] along an axis.
static Operand take_range(Lowering *lowering, Operand operand, int axis, int64_t start, int64_t end,
                          int64_t step)
{
    if (!step)
        lowering_invalid(lowering, "its step is 0");
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    int64_t size = operand.array.shape.size[axis], back = step < 0;
    step = clamp(step, -size - 1, size + 1);
    start = clamp(start < 0 ? start + size : start, 0, size - back);
    end = clamp(end < 0 ? end + size : end, -back, size - back);
    VECTOR(int64_t) positions = {0};
    for (int64_t position = start; back ? position > end : position < end; position += step)
        vector_push(&positions, position);
    Operand result =
        emit_take(lowering, operand, axis, positions.items, (int64_t)positions.count, 0);
    vector_free(&positions);
    return result;
}

static Operand slice(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    int rank = x.array.shape.rank;
    IntegerList starts = lowering_list(lowering, "starts", 1);
    IntegerList ends = lowering_list(lowering, "ends", 2);
    IntegerList axes = lowering_list(lowering, "axes", 3);
    IntegerList steps = lowering_list(lowering, "steps", 4);
    if (starts.count < 0 || starts.count != ends.count)
        return lowering_invalid(lowering, "it needs as many starts as ends");
    for (int i = 0; i < starts.count; i++) {
        int axis = lowering_axis(lowering, i < axes.count ? axes.items[i] : i, rank);
        x = take_range(lowering, x, axis, starts.items[i], ends.items[i],
                       i < steps.count ? steps.items[i] : 1);
    }
    return x;
}

// A bit for each entry of the list that is set.
static uint32_t read_mask(Lowering *lowering, const char *name)
{
    IntegerList list = lowering_list(lowering, name, NO_INPUT);
    uint32_t mask = 0;
    for (int i = 0; i < list.count; i++)
        mask |= list.items[i] ? BIT(i) : 0;
    return mask;
}

// IR's slice, which also drops axes.
static Operand strided_slice(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    IntegerList starts = lowering_list(lowering, "begin", 1);
    IntegerList ends = lowering_list(lowering, "end", 2);
    IntegerList steps = lowering_list(lowering, "stride", 3);
    uint32_t from_start = read_mask(lowering, "begin_mask"),
             to_end = read_mask(lowering, "end_mask");
    uint32_t dropped = read_mask(lowering, "shrink_axis_mask");
    if (read_mask(lowering, "new_axis_mask") || read_mask(lowering, "ellipsis_mask"))
        return lowering_unsupported(lowering, "it has a new axis or an ellipsis");
    Shape shape = {0};
    for (int axis = 0; axis < x.array.shape.rank; axis++) {
        int64_t step = axis < steps.count ? steps.items[axis] : 1, start = starts.items[axis];
        int64_t first = step < 0 ? INT64_MAX : 0, last = step < 0 ? INT64_MIN : INT64_MAX;
        if (axis < starts.count && dropped & BIT(axis)) {
            x = take_range(lowering, x, axis, start, INT64_MAX, INT64_MAX);
            continue;
        }
        if (axis < starts.count) {
            x = take_range(lowering, x, axis, from_start & BIT(axis) ? first : start,
                           to_end & BIT(axis) ? last : ends.items[axis], step);
        }
        shape_append(&shape, x.array.shape.size[axis]);
    }
    if (shape_count(&shape) != array_count(&x.array))
        return lowering_invalid(lowering, "it picks an entry past the end of an axis");
    return emit_reshape(x, &shape);
}

// The size of a split's part. Without a list the parts are equal; in IR's, -1 takes the rest.
static int64_t part_size(const Array *sizes, int64_t part, int64_t parts, int64_t total)
{
    if (!sizes->data)
        return clamp(total - part * ceil_div(total, parts), 0, ceil_div(total, parts));
    if (array_integer(sizes, part) != -1)
        return array_integer(sizes, part);
    for (int64_t i = 0; i < parts; i++)
        total -= clamp(array_integer(sizes, i), 0, total);
    return total;
}

static Operand split(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), first = UNKNOWN_OPERAND;
    int axis =
        lowering_axis(lowering, (int64_t)lowering_real(lowering, "axis", 2, 0), x.array.shape.rank);
    int64_t parts = (int64_t)lowering->node->outputs.count, total = x.array.shape.size[axis];
    int64_t start = 0;
    Array sizes;
    if (lowering_setting(lowering, "split", 1, &sizes) && sizes.data &&
        array_count(&sizes) != parts)
        lowering_invalid(lowering, "it needs one size for each output");
    for (int64_t part = 0; part < parts && !lowering_failed(lowering); part++) {
        int64_t size = part_size(&sizes, part, parts, total);
        if (size < 0 || size > total - start)
            return lowering_invalid(lowering, "its parts don't add up to %" PRId64, total);
        Operand piece = take_range(lowering, x, axis, start, start + size, 1);
        lowering_set_output(lowering, (size_t)part, piece);
        first = part ? first : piece;
        start += size;
    }
    return first;
}

static Operand gather(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    const Shape *input = &x.array.shape;
    int axis = lowering_axis(lowering, (int64_t)lowering_real(lowering, "axis", 2, 0), input->rank);
    Array indices;
    if (!lowering_setting(lowering, "indices", 1, &indices))
        return UNKNOWN_OPERAND;
    if (input->rank - 1 + indices.shape.rank > MAX_RANK ||
        node_integer(lowering->node, "batch_dims", 0))
        return lowering_unsupported(lowering, "it has batch axes, or too many axes");
    Shape shape = {0};
    for (int i = 0; i < input->rank; i++)
        for (int j = 0; j < (i == axis ? indices.shape.rank : 1); j++)
            shape_append(&shape, i == axis ? indices.shape.size[j] : input->size[i]);

    int64_t count = array_count(&indices), size = input->size[axis];
    int64_t *positions = xcalloc((size_t)count + 1, sizeof *positions);
    for (int64_t i = 0; i < count; i++) {
        int64_t index = array_integer(&indices, i);
        if (index < -size || index >= size)
            lowering_invalid(lowering, "index %" PRId64 " is outside its axis of %" PRId64, index,
                             size);
        positions[i] = index < 0 ? index + size : index;
    }
    Operand result = emit_take(lowering, x, axis, positions, count, 0);
    free(positions);
    return emit_reshape(result, &shape);
}

const Operator slice_operators[] = {
    {"Gather", gather, 2, 1},
    {"Slice", slice, 1, 1},
    {"Split", split, 1, 1},
    {"StridedSlice", strided_slice, 3, 1},
    {0},
};
