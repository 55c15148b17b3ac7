// GridSample, as in deformable attention: a gather of each point's neighbours, and their weighted
// sum. Its tensors are batch x features x neighbours x points.
#include "model/lower/emit.h"

// Along rows or columns.
typedef struct {
    Operand entries, weights;
} GridNeighbours;

// From -1..1 to entries of an axis.
static Operand locate_points(Lowering *lowering, Operand points, Operand size)
{
    const Node *node = lowering->node;
    bool corners = node_integer(node, "align_corners", 0);
    if (node_says(node, "padding_mode", "reflection"))
        points =
            EMIT_FORMULA(lowering, false, "where(gt(abs(in),1),1-abs(mod(in+1,4)-2),in)", points);
    points = EMIT_FORMULA(lowering, false, corners ? "(in+1)/2*(in2-1)" : "((in+1)*in2-1)/2",
                          points, size);
    return !node_attribute(node, "padding_mode") || node_says(node, "padding_mode", "zeros")
               ? EMIT_FORMULA(lowering, false, "min(max(in,-2),in2+1)", points, size)
               : EMIT_FORMULA(lowering, false, "min(max(in,0),in2-1)", points, size);
}

// `steps` has each neighbour's distance from the first.
static GridNeighbours find_neighbours(Lowering *lowering, Operand points, int64_t length,
                                      Operand steps)
{
    Operand size = emit_scalar(lowering, (double)length);
    points = locate_points(lowering, points, size);
    bool nearest = node_says(lowering->node, "mode", "nearest");
    Operand entries =
        EMIT_FORMULA(lowering, false, nearest ? "round(in)+in2" : "floor(in)+in2", points, steps);
    Operand weights = EMIT_FORMULA(lowering, false, "and(ge(in,0),lt(in,in2))", entries, size);
    if (!nearest)
        weights = EMIT_FORMULA(lowering, false, "in*(1-abs(in2-in3))", weights, points, entries);
    return (GridNeighbours){EMIT_FORMULA(lowering, false, "min(max(in,0),in2-1)", entries, size),
                            weights};
}

static Operand grid_sample(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), grid = lowering_input(lowering, 1);
    const int64_t *size = x.array.shape.size, *list = grid.array.shape.size;
    if (x.array.shape.rank != AXIS_COUNT || x.array.integer || !array_count(&x.array))
        return lowering_unsupported(lowering, "its input is not a map of reals with 4 axes");
    if (grid.array.shape.rank != AXIS_COUNT || list[0] != size[0] || list[3] != 2)
        return lowering_invalid(lowering, "its grid of %s doesn't fit its input of %s",
                                shape_text(&grid.array.shape).text,
                                shape_text(&x.array.shape).text);
    DataType type = lowering->type;
    lowering->type = TYPE_F32;
    Operand corners =
        emit_positions(lowering, node_says(lowering->node, "mode", "nearest") ? 1 : 4, 2, 4);
    GridNeighbours along[2];
    for (int i = 0; i < 2; i++) {
        Operand points = emit_reshape(emit_crop(lowering, grid, 3, i, 1),
                                      &(Shape){4, {size[0], 1, 1, list[1] * list[2]}});
        Operand steps = EMIT_FORMULA(lowering, false, i ? "floor(in/2)" : "mod(in,2)", corners);
        along[i] = find_neighbours(lowering, points, size[AXIS_X - i], steps);
    }
    Operand positions = EMIT_FORMULA(lowering, true, "in*in2+in3", along[1].entries,
                                     emit_scalar(lowering, (double)size[AXIS_X]), along[0].entries);
    Operand weights = EMIT_FORMULA(lowering, false, "in*in2", along[0].weights, along[1].weights);
    lowering->type = type;
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Operand planes = emit_reshape(x, &(Shape){4, {size[0], size[1], 1, size[2] * size[3]}});
    Operand terms = EMIT_FORMULA(lowering, false, "where(in2,in*in2,0)",
                                 emit_gather_along(lowering, planes, positions, 3), weights);
    return emit_reshape(emit_reduce(lowering, terms, BIT(2), MODE_SUM),
                        &(Shape){4, {size[0], size[1], list[1], list[2]}});
}

const Operator grid_sample_operators[] = {
    {"GridSample", grid_sample, "DD",
     "align_corners mode=bilinear|linear|nearest padding_mode=zeros|border|reflection"},
    {0},
};
