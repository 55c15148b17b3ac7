// Operators that enlarge a tensor without arithmetic: tiling, and moving features into rows and
// columns, or back.
#include "model/lower/emit.h"

#include <string.h>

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

// A pixel shuffle as a transpose of six axes, for each value of `inverse` and of `blocks_first`:
// their order, and which of them are the planes, the block's y and x, and the blocks' y and x.
typedef struct {
    int order[6];
    int planes, block_y, block_x, y, x;
} ShuffleAxes;

static const ShuffleAxes shuffles[2][2] = {
    {{{0, 1, 4, 2, 5, 3}, 1, 2, 3, 4, 5}, {{0, 3, 4, 1, 5, 2}, 3, 1, 2, 4, 5}},
    {{{0, 1, 3, 5, 2, 4}, 1, 3, 5, 2, 4}, {{0, 3, 5, 1, 2, 4}, 1, 3, 5, 2, 4}},
};

// The shape of its side with the pixels, or of that with the features.
static Shape shuffle_side(const ShuffleAxes *axes, const int64_t *size, bool pixels)
{
    int64_t planes = size[axes->planes], y = size[axes->block_y], x = size[axes->block_x];
    return pixels ? (Shape){4, {size[0], planes, size[axes->y] * y, size[axes->x] * x}}
                  : (Shape){4, {size[0], planes * y * x, size[axes->y], size[axes->x]}};
}

bool emit_as_pixel_shuffle(Lowering *lowering, Operand *operand, const int *order)
{
    int added = 6 - operand->array.shape.rank, wide[6] = {0};
    if (added < 0 || added > 1)
        return false;
    Shape split = shape_widen(&operand->array.shape, 6);
    for (int axis = added; axis < 6; axis++)
        wide[axis] = order[axis - added] + added;
    for (int form = 0; form < 4; form++) {
        bool inverse = form / 2, blocks_first = form % 2;
        const ShuffleAxes *axes = &shuffles[inverse][blocks_first];
        if (memcmp(wide, axes->order, sizeof wide) != 0)
            continue;
        Shape input = shuffle_side(axes, split.size, inverse);
        Step step = emit_begin(KIND_PIXEL_SHUFFLE);
        step.layer.shuffle.block = (Pair){split.size[axes->block_y], split.size[axes->block_x]};
        step.layer.shuffle.blocks_first = blocks_first;
        step.layer.shuffle.inverse = inverse;
        emit_read(lowering, &step, emit_reshape(*operand, &input));
        *operand = emit_finish(lowering, &step);
        return true;
    }
    return false;
}

// Its variant is `inverse`.
static Operand pixel_shuffle(Lowering *lowering)
{
    const Node *node = lowering->node;
    Operand x = lowering_input(lowering, 0);
    const int64_t *size = x.array.shape.size;
    int64_t block = node_integer(node, "blocksize", 0);
    bool inverse = lowering->variant;
    if (x.array.shape.rank != 4 || block < 1 || block > size[inverse ? 2 : 1] ||
        (inverse ? size[2] % block || size[3] % block : size[1] % block || size[1] / block % block))
        return lowering_invalid(lowering, "its blocks don't divide the %s of a 4-D input",
                                inverse ? "rows and columns" : "features");
    bool features_first = node_says(node, "mode", "CRD") || node_says(node, "mode", "depth_first");
    const ShuffleAxes *axes = &shuffles[inverse][!features_first];
    Shape split = {6, {size[0], block, block, block, block, block}};
    split.size[axes->planes] = inverse ? size[1] : size[1] / block / block;
    split.size[axes->y] = inverse ? size[2] / block : size[2];
    split.size[axes->x] = inverse ? size[3] / block : size[3];
    Shape shape = shuffle_side(axes, split.size, !inverse);
    return emit_reshape(emit_transpose(lowering, emit_reshape(x, &split), axes->order), &shape);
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
    {"DepthToSpace", pixel_shuffle, "D", "blocksize mode=DCR|CRD|blocks_first|depth_first"},
    {"SpaceToDepth", pixel_shuffle, "D", "blocksize mode=blocks_first|depth_first",
     .variant = true},
    {"Tile", tile, "DS"},
    {0},
};
