// Operators that enlarge a picture without arithmetic: nearest-neighbour resizing by whole factors,
// tiling, and moving features into rows and columns.
#include "model/lower/emit.h"

#include <math.h>

Operand emit_repeat(Lowering *lowering, Operand operand, int axis, int64_t times, bool whole)
{
    Shape shape = operand.array.shape;
    if (times == 1 || lowering_failed(lowering))
        return operand;
    int cut = whole ? axis : axis + 1;
    Shape split = {3, {shape_span(&shape, 0, cut), 1, shape_span(&shape, cut, shape.rank)}};
    Operand zeros = emit_filled(lowering, &(Shape){3, {1, times, 1}}, 0);
    zeros = emit_binary(lowering, emit_reshape(operand, &split), zeros, MODE_SUM);
    if (!lowering_failed(lowering))
        shape.size[axis] *= times;
    return emit_reshape(zeros, &shape);
}

static Operand tile(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    IntegerList repeats = lowering_list(lowering, "repeats", 1);
    if (repeats.count != x.array.shape.rank || x.array.integer)
        return lowering_unsupported(lowering, "it needs floats, and a count for each axis");
    for (int axis = 0; axis < repeats.count; axis++)
        x = emit_repeat(lowering, x, axis, repeats.items[axis], true);
    return x;
}

// From the scales or the sizes, whichever the node has.
static bool find_resized_shape(Lowering *lowering, Shape *shape)
{
    Shape declared;
    if (lowering_declared_shape(lowering, 0, &declared) && !shape_is_dynamic(&declared) &&
        declared.rank == shape->rank) {
        *shape = declared;
        return true;
    }
    Array scales, sizes;
    if (lowering->variant || node_attribute(lowering->node, "axes"))
        lowering_unsupported(lowering, "the file doesn't give its output's shape");
    if (!lowering_setting(lowering, "scales", lowering->graph->opset < 11 ? 1 : 2, &scales) ||
        !lowering_setting(lowering, "sizes", 3, &sizes))
        return false;
    const Array *given = sizes.data && array_count(&sizes) ? &sizes : &scales;
    if (!given->data || array_count(given) != shape->rank)
        lowering_invalid(lowering, "it needs a scale or a size for each axis");
    for (int axis = 0; axis < shape->rank && !lowering_failed(lowering); axis++) {
        double size = array_real(given, axis) * (given == &sizes ? 1 : (double)shape->size[axis]);
        shape->size[axis] = (int64_t)fmin(fmax(size, -1), 0x1p40);
    }
    return !lowering_failed(lowering);
}

// Whether, for a whole factor, the node's rules for coordinates and rounding just repeat entries.
static bool repeats_entries(const Lowering *lowering)
{
    const Node *node = lowering->node;
    const char *rule = "coordinate_transformation_mode";
    if (node_attribute(node, "mode") && !node_says(node, "mode", "nearest"))
        return false;
    if (lowering->graph->opset < 11)
        return true;
    bool floors =
        node_says(node, "nearest_mode", "floor") || node_says(node, "nearest_mode", "simple");
    if (node_says(node, rule, "asymmetric"))
        return floors;
    bool centred = !node_attribute(node, rule) || node_says(node, rule, "half_pixel") ||
                   node_says(node, rule, "pytorch_half_pixel");
    return centred && !floors && !node_says(node, "nearest_mode", "ceil");
}

static Operand resize(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    const Shape input = x.array.shape;
    Array output = {input};
    if (!find_resized_shape(lowering, &output.shape) ||
        !lowering_check(lowering, shape_check(&output.shape, lowering->error)))
        return UNKNOWN_OPERAND;
    bool simple = repeats_entries(lowering) && shape_count(&input);
    for (int axis = 0; simple && axis < input.rank; axis++)
        simple = output.shape.size[axis] % input.size[axis] == 0;
    if (!simple) {
        lowering_set_output(lowering, 0, emit_source(lowering, FLOW_MISSING, &output));
        return lowering_unsupported(lowering,
                                    "only nearest-neighbour enlargement by whole factors runs");
    }
    for (int axis = input.rank; axis--;)
        x = emit_repeat(lowering, x, axis, output.shape.size[axis] / input.size[axis], false);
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

const Operator enlarge_operators[] = {
    {"DepthToSpace", depth_to_space, 1, 1},
    {"Interpolate", resize, 1, 1, true}, // IR's, whose shape the file must give
    {"Resize", resize, 1, 1},
    {"Tile", tile, 2, 1},
    {"Upsample", resize, 1, 1},
    {0},
};
