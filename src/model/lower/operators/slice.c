// Slices and splits, at positions that are constant.
#include "model/lower/emit.h"

#include "base/number.h"
#include "model/lower/override/override.h"

#include <inttypes.h>

// Python's operand[start:end:step] along an axis.
static Operand take_range(Lowering *lowering, Operand operand, int axis, int64_t start, int64_t end,
                          int64_t step)
{
    if (!step)
        lowering_invalid(lowering, "its step is 0");
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    int64_t size = operand.array.shape.size[axis], back = step < 0;
    step = clamp_i64(step, -size - 1, size + 1);
    start = clamp_i64(start < 0 ? start + size : start, 0, size - back);
    end = clamp_i64(end < 0 ? end + size : end, -back, size - back);
    int64_t count = ceil_div(max_i64(back ? start - end : end - start, 0), back ? -step : step);
    return emit_take(lowering, operand, axis, &(Stretches){&(Stretch){start, step, count}, 1}, 0);
}

// With bounds that the file gives.
static Operand take_bounded(Lowering *lowering, Operand operand, int axis, int64_t start,
                            int64_t end, int64_t step)
{
    sizes_check_range(lowering, axis, start, end, step);
    return take_range(lowering, operand, axis, start, end, step);
}

static Operand slice(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    int rank = x.array.shape.rank;
    IntegerList starts = lowering_list(lowering, "starts", 1);
    IntegerList ends = lowering_list(lowering, "ends", 2);
    IntegerList axes = lowering_list(lowering, "axes", 3);
    IntegerList steps = lowering_list(lowering, "steps", 4);
    if (starts.count < 0 || starts.count != ends.count ||
        (axes.count > 0 && axes.count != starts.count) ||
        (steps.count > 0 && steps.count != starts.count))
        return lowering_invalid(lowering, "it needs as many starts as ends, axes and steps");
    for (int i = 0; i < starts.count; i++) {
        int axis = lowering_axis(lowering, i < axes.count ? axes.items[i] : i, rank);
        x = take_bounded(lowering, x, axis, starts.items[i], ends.items[i],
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
    if (starts.count != ends.count || starts.count > x.array.shape.rank)
        return lowering_invalid(lowering, "it needs as many begins as ends, and an axis for each");
    Shape shape = {0};
    for (int axis = 0; axis < x.array.shape.rank; axis++) {
        int64_t step = axis < steps.count ? steps.items[axis] : 1, start = starts.items[axis];
        int64_t first = step < 0 ? INT64_MAX : 0, last = step < 0 ? INT64_MIN : INT64_MAX;
        if (axis < starts.count && dropped & BIT(axis)) {
            x = take_range(lowering, x, axis, from_start & BIT(axis) ? 0 : start, INT64_MAX,
                           INT64_MAX);
            continue;
        }
        if (axis < starts.count) {
            x = take_bounded(lowering, x, axis, from_start & BIT(axis) ? first : start,
                             to_end & BIT(axis) ? last : ends.items[axis], step);
        }
        shape_append(&shape, x.array.shape.size[axis]);
    }
    if (shape_count(&shape) != array_count(&x.array))
        return lowering_invalid(lowering, "it picks an entry past the end of an axis");
    return emit_reshape(x, &shape);
}

// What the listed parts leave, which in IR's list a -1 takes.
static int64_t rest_of(const Array *sizes, int64_t total)
{
    for (int64_t i = 0; sizes->data && i < array_count(sizes); i++)
        total -= clamp_i64(array_integer(sizes, i), 0, total);
    return total;
}

// Without a list the parts are equal, but for a smaller last one.
static Operand split(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), first = UNKNOWN_OPERAND;
    int axis =
        lowering_axis(lowering, lowering_integer(lowering, "axis", 2, 0), x.array.shape.rank);
    int64_t parts = (int64_t)lowering->node->outputs.count, total = x.array.shape.size[axis];
    Array sizes;
    if (!lowering_setting(lowering, "split", 1, &sizes))
        return UNKNOWN_OPERAND;
    if ((sizes.data ? array_count(&sizes) : node_integer(lowering->node, "num_outputs", parts)) !=
        parts)
        return lowering_invalid(lowering, "it needs one size for each output");
    int64_t start = 0, rest = rest_of(&sizes, total);
    for (int64_t part = 0; part < parts && !lowering_failed(lowering); part++) {
        int64_t size = sizes.data ? array_integer(&sizes, part)
                                  : min_i64(total - start, ceil_div(total, parts));
        size = size == -1 ? rest : size;
        if (size < 0 || size > total - start || (part == parts - 1 && start + size < total))
            return lowering_invalid(lowering, "its parts don't add up to %" PRId64, total);
        Operand piece = take_range(lowering, x, axis, start, start + size, 1);
        lowering_set_output(lowering, (size_t)part, piece);
        first = part ? first : piece;
        start += size;
    }
    return first;
}

const Operator slice_operators[] = {
    {"Slice", slice, "Dssss", "axes ends starts"},
    {"Split", split, "Dss", "axis num_outputs split"},
    {"StridedSlice", strided_slice, "DSSs",
     "begin_mask ellipsis_mask end_mask new_axis_mask shrink_axis_mask"},
    {0},
};
