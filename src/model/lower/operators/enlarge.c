// Operators that enlarge a tensor without arithmetic: tiling, and moving features into rows and
// columns.
#include "model/lower/emit.h"

Operand emit_repeat(Lowering *lowering, Operand operand, int axis, int64_t times, bool whole)
{
    Shape shape = operand.array.shape;
    if (times == 1 || lowering_failed(lowering))
        return operand;
    int cut = whole ? axis : axis + 1;
    Shape split = {3, {shape_span(&shape, 0, cut), 1, shape_span(&shape, cut, shape.rank)}};
    // Adding -0 changes nothing, not even the sign of a zero.
    Operand zeros =
        emit_filled(lowering, &(Array){{3, {1, times, 1}}, operand.array.integer}, -0.0);
    zeros = emit_binary(lowering, emit_reshape(operand, &split), zeros, MODE_SUM);
    if (!lowering_failed(lowering))
        shape.size[axis] *= times;
    return emit_reshape(zeros, &shape);
}

static Operand tile(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    IntegerList repeats = lowering_list(lowering, "repeats", 1);
    if (repeats.count < 0 || repeats.count > MAX_RANK)
        return lowering_unsupported(lowering, "its output has more than %d axes", MAX_RANK);
    // In IR the shorter of the two is filled up with ones at the front.
    if (repeats.count > x.array.shape.rank)
        x.array.shape = shape_widen(&x.array.shape, repeats.count);
    for (int i = 0, first = x.array.shape.rank - repeats.count; i < repeats.count; i++)
        x = emit_repeat(lowering, x, first + i, repeats.items[i], true);
    return x;
}

static Operand depth_to_space(Lowering *lowering)
{
    const Node *node = lowering->node;
    Operand x = lowering_input(lowering, 0);
    const int64_t *size = x.array.shape.size;
    int64_t block = node_integer(node, "blocksize", 0);
    if (x.array.shape.rank != 4 || block < 1 || block > size[1] || size[1] % (block * block))
        return lowering_invalid(lowering, "its blocks don't divide the features of a 4-D input");
    int64_t features = size[1] / block / block;
    bool features_first = node_says(node, "mode", "CRD") || node_says(node, "mode", "depth_first");
    Shape split = {6, {size[0], block, block, block, size[2], size[3]}};
    split.size[features_first ? 1 : 3] = features;
    const int *order =
        features_first ? (const int[]){0, 1, 4, 2, 5, 3} : (const int[]){0, 3, 4, 1, 5, 2};
    Shape shape = {4, {size[0], features, size[2] * block, size[3] * block}};
    return emit_reshape(emit_transpose(lowering, emit_reshape(x, &split), order), &shape);
}

static Operand one_hot(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), off = lowering_input(lowering, 2), on = off;
    const Shape input = x.array.shape;
    int64_t depth = lowering_integer(lowering, "depth", 1, 0);
    int axis = lowering_axis(lowering, node_integer(lowering->node, "axis", -1), input.rank + 1);
    // ONNX has one list of the two values, and IR an input for each.
    bool apart = lowering_has_input(lowering, 3);
    if (input.rank == MAX_RANK || array_count(&off.array) != (apart ? 1 : 2) ||
        (!apart && off.array.shape.rank != 1))
        return lowering_invalid(lowering, "it needs two values, and room for another axis");
    on = apart ? on : emit_crop(lowering, on, 0, 1, 1);
    off = apart ? lowering_input(lowering, 3) : emit_crop(lowering, off, 0, 0, 1);
    Shape shape = {0};
    for (int i = 0; i <= input.rank; i++)
        shape_append(&shape, i == axis ? 1 : input.size[i - (i > axis)]);
    bool wraps = !apart || node_says(lowering->node, "negative_indices_mode", "normalize");
    return EMIT_FORMULA(lowering, on.array.integer,
                        "t:trunc(in),where(or(eq(t,in2),eq(t+in3,in2)),in4,in5)",
                        emit_reshape(x, &shape), emit_positions(lowering, depth, axis, shape.rank),
                        emit_scalar(lowering, wraps ? (double)depth : 0), on, off);
}

const Operator enlarge_operators[] = {
    {"OneHot", one_hot, "DSDd", "axis negative_indices_mode=ignore_negative|normalize"},
    {"DepthToSpace", depth_to_space, "D", "blocksize mode=DCR|CRD|blocks_first|depth_first"},
    {"Tile", tile, "DS"},
    {0},
};
