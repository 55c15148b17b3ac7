// Operators that sum or compare along axes: reductions, global pools, softmax and LRN.
#include "model/lower/emit.h"

#include <math.h>

// Over the rows, the columns or both of a 4-D operand.
static Operand pool_whole(Lowering *lowering, Operand operand, uint32_t axes, LayerMode mode)
{
    const int64_t *size = operand.array.shape.size;
    Step step = emit_begin(KIND_POOL);
    Layer *layer = &step.layer;
    emit_read(lowering, &step, operand);
    layer->window.size =
        (Pair){axes & BIT(AXIS_Y) ? size[AXIS_Y] : 1, axes & BIT(AXIS_X) ? size[AXIS_X] : 1};
    layer->mode = mode == MODE_MAX ? MODE_MAX : MODE_AVG;
    if (mode == MODE_SUM) {
        float count = (float)(layer->window.size.y * layer->window.size.x);
        layer->activation = (Activation){ACT_LINEAR, count, 0};
    }
    return emit_finish_or_fold(lowering, &step);
}

// A pool's sum is a mean times a count, which isn't exact, so sums are the last of running ones.
// NOLINTNEXTLINE(misc-no-recursion)
static Operand reduce_integers(Lowering *lowering, Operand x, uint32_t axes, LayerMode mode)
{
    if (mode == MODE_MAX) {
        lowering->type = TYPE_F32;
        x = emit_reduce(lowering, EMIT_FORMULA(lowering, false, "in", x), axes, mode);
        return EMIT_FORMULA(lowering, true, "in", x);
    }
    double count = 1;
    for (int axis = 0; axis < x.array.shape.rank; axis++) {
        int64_t size = x.array.shape.size[axis];
        if (!(axes & BIT(axis)) || size == 1)
            continue;
        if (!size)
            return lowering_unsupported(lowering, "it computes with an empty tensor");
        count *= (double)size;
        x = emit_cumsum(lowering, x, axis, false, false);
        x = emit_crop(lowering, x, axis, size - 1, 1);
    }
    return mode == MODE_SUM
               ? x
               : EMIT_FORMULA(lowering, true, "quotient(in,in2)", x, emit_scalar(lowering, count));
}

// NOLINTNEXTLINE(misc-no-recursion)
Operand emit_reduce(Lowering *lowering, Operand operand, uint32_t axes, LayerMode mode)
{
    Shape shape = operand.array.shape;
    if (operand.array.integer)
        return reduce_integers(lowering, operand, axes, mode);
    if (shape.rank == 4 && axes && !(axes & (BIT(AXIS_B) | BIT(AXIS_F))))
        return pool_whole(lowering, operand, axes, mode);
    // Each run of neighbouring axes becomes the rows of one pool.
    for (int first = 0, end; first < shape.rank; first = end + 1) {
        for (end = first; end < shape.rank && axes & BIT(end);)
            end++;
        Shape rows = {4,
                      {1, shape_span(&shape, 0, first), shape_span(&shape, first, end),
                       shape_span(&shape, end, shape.rank)}};
        // In f16, a partial sum may overflow although the result fits.
        if (mode == MODE_SUM && end > first && axes >> end)
            lowering->type = TYPE_F32;
        if (rows.size[AXIS_Y] != 1)
            operand = pool_whole(lowering, emit_reshape(operand, &rows), BIT(AXIS_Y), mode);
        for (int axis = first; axis < end; axis++)
            shape.size[axis] = 1;
    }
    return emit_reshape(operand, &shape);
}

// Without the list's value, the axes are those that the output's declared shape has lost. Where
// that leaves a choice, they are the last.
static bool infer_axes(const Lowering *lowering, const Shape *input, uint32_t *axes)
{
    Shape output;
    if (!lowering_declared_shape(lowering, 0, &output))
        return false;
    int kept = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        bool stays = kept < output.rank &&
                     (output.size[kept] == input->size[axis] || output.size[kept] == SIZE_DYNAMIC);
        *axes |= stays ? 0 : BIT(axis);
        kept += stays || output.rank == input->rank;
    }
    return kept == output.rank;
}

enum {
    REDUCE_MAX,
    REDUCE_MEAN,
    REDUCE_SUM,
    REDUCE_MIN,
    REDUCE_L1,
    REDUCE_L2,
    REDUCE_SQUARES,
    REDUCE_LOG_SUM,
    REDUCE_LOG_SUM_EXP
};

// Each is a maximum, a mean or a sum, between two formulas.
static Operand reduce_as(Lowering *lowering, Operand x, uint32_t axes)
{
    static const struct {
        LayerMode mode;
        const char *before, *after;
    } recipes[] = {
        {MODE_MAX},
        {MODE_AVG},
        {MODE_SUM},
        {MODE_MAX, "-in", "-in"},
        {MODE_SUM, "abs(in)"},
        {MODE_SUM, "in*in", "sqrt(in)"},
        {MODE_SUM, "in*in"},
        {MODE_SUM, NULL, "log(in)"},
    };
    int variant = lowering->variant;
    bool integer = x.array.integer;
    if (integer && variant > REDUCE_L1 && variant != REDUCE_SQUARES)
        return lowering_unsupported(lowering,
                                    "it computes with integers; only floating point runs");
    if (variant > REDUCE_L1)
        lowering->type = TYPE_F32; // for the squares and the sums
    if (variant == REDUCE_LOG_SUM_EXP) {
        Operand most = EMIT_FORMULA(lowering, false, "where(lt(abs(in),inf),in,0)",
                                    emit_reduce(lowering, x, axes, MODE_MAX));
        Operand sum = emit_reduce(lowering, EMIT_FORMULA(lowering, false, "exp(in-in2)", x, most),
                                  axes, MODE_SUM);
        return EMIT_FORMULA(lowering, false, "log(in)+in2", sum, most);
    }
    if (recipes[variant].before)
        x = EMIT_FORMULA(lowering, integer, recipes[variant].before, x);
    x = emit_reduce(lowering, x, axes, recipes[variant].mode);
    return recipes[variant].after ? EMIT_FORMULA(lowering, integer, recipes[variant].after, x) : x;
}

static Operand reduce(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    const Shape *input = &x.array.shape;
    uint32_t axes = 0;
    if (!lowering_lacks(lowering, 1) || !infer_axes(lowering, input, &axes)) {
        IntegerList list = lowering_list(lowering, "axes", 1);
        axes = lowering_axes(lowering, &list, input->rank);
        if (list.count <= 0 && !node_integer(lowering->node, "noop_with_empty_axes", 0))
            axes = axes_from(0, input->rank);
    }
    Operand result = reduce_as(lowering, x, axes);
    if (node_integer(lowering->node, "keepdims", 1))
        return result;
    Shape shape = {0};
    for (int axis = 0; axis < input->rank; axis++)
        if (!(axes & BIT(axis)))
            shape_append(&shape, input->size[axis]);
    return emit_reshape(result, &shape);
}

static Operand global_pool(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    return emit_reduce(lowering, x, axes_from(2, x.array.shape.rank), lowering->variant);
}

// IR's pool to a given output size, where its windows are all alike.
static Operand adaptive_pool(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    const int64_t *size = x.array.shape.size;
    Shape output;
    if (!lowering_lacks(lowering, 1) || !lowering_declared_shape(lowering, 0, &output)) {
        IntegerList wanted = lowering_list(lowering, "output_shape", 1);
        output = (Shape){wanted.count + 2, {0, 0, wanted.items[0], wanted.items[1]}};
    }
    Pair cells = {output.size[AXIS_Y], output.size[AXIS_X]};
    if (x.array.shape.rank != 4 || output.rank != 4 || cells.y < 1 || cells.x < 1 ||
        size[AXIS_Y] % cells.y || size[AXIS_X] % cells.x)
        return lowering_unsupported(lowering, "its windows are not equal rectangles");
    Step step = emit_begin(KIND_POOL);
    emit_read(lowering, &step, x);
    Window *window = &step.layer.window;
    window->size = window->stride = (Pair){size[AXIS_Y] / cells.y, size[AXIS_X] / cells.x};
    step.layer.mode = lowering->variant;
    return emit_finish(lowering, &step);
}

static Operand softmax(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    Shape shape = x.array.shape;
    bool flattens = lowering->graph->opset < 13; // it summed over every axis from `axis` on
    int axis = lowering_axis(lowering, node_integer(lowering->node, "axis", flattens ? 1 : -1),
                             shape.rank);
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Step step = emit_begin(KIND_SOFTMAX);
    step.layer.mode = lowering->variant;
    if (flattens && shape_span(&shape, axis + 1, shape.rank) > 1) {
        Shape rows = {2, {shape_span(&shape, 0, axis), shape_span(&shape, axis, shape.rank)}};
        x = emit_reshape(x, &rows);
    } else if (shape.rank > AXIS_COUNT) {
        x = emit_around(x, axis);
    } else {
        step.layer.axes = BIT(shape_tensor_axis(&shape, axis));
    }
    emit_read(lowering, &step, x);
    return emit_reshape(emit_finish(lowering, &step), &shape);
}

static Operand lrn(Lowering *lowering)
{
    const Node *node = lowering->node;
    Operand x = lowering_input(lowering, 0);
    int rank = x.array.shape.rank;
    // Only IR names the axes. Without their values, their number tells.
    uint32_t axes = BIT(AXIS_F), spatial = BIT(AXIS_Y) | BIT(AXIS_X);
    if (lowering_lacks(lowering, 1)) {
        Operand list = lowering_input(lowering, 1);
        axes = array_count(&list.array) == 1 ? axes : spatial;
    } else if (lowering_has_input(lowering, 1)) {
        IntegerList list = lowering_list(lowering, "axes", 1);
        axes = lowering_axes(lowering, &list, rank);
    }
    if (rank < 2 || (axes != BIT(AXIS_F) && (axes != spatial || rank != 4)))
        return lowering_unsupported(lowering, "it runs neither across features nor within one");
    // Its specification and its implementations place such a window differently.
    if (lowering->graph->dialect == DIALECT_OPENVINO && node_integer(node, "size", 0) % 2 == 0)
        return lowering_unsupported(lowering, "its size is even");
    Step step = emit_begin(KIND_LRN);
    Layer *layer = &step.layer;
    emit_read(lowering, &step, x);
    layer->mode = axes == spatial ? MODE_WITHIN : MODE_ACROSS;
    layer->lrn.size = node_integer(node, "size", 0);
    layer->lrn.alpha = (float)node_real(node, "alpha", layer->lrn.alpha);
    layer->lrn.beta = (float)node_real(node, "beta", layer->lrn.beta);
    layer->lrn.offset = (float)node_real(node, "bias", layer->lrn.offset);
    if (!isfinite(layer->lrn.alpha + layer->lrn.beta + layer->lrn.offset))
        return lowering_invalid(lowering, "its alpha, beta and bias must be finite");
    return emit_reshape(emit_finish(lowering, &step), &x.array.shape);
}

#define REDUCTION "axes keepdims noop_with_empty_axes"

const Operator reduce_operators[] = {
    {"AdaptiveAvgPool", adaptive_pool, "DS", NULL, MODE_AVG},
    {"AdaptiveMaxPool", adaptive_pool, "DS", "index_element_type=i32|i64", MODE_MAX},
    {"GlobalAveragePool", global_pool, "D", NULL, MODE_AVG},
    {"GlobalMaxPool", global_pool, "D", NULL, MODE_MAX},
    {"LogSoftmax", softmax, "D", "axis", MODE_LOG},
    {"LRN", lrn, "Ds", "alpha beta bias size"},
    {"ReduceMax", reduce, "Ds", REDUCTION, REDUCE_MAX},
    {"ReduceL1", reduce, "Ds", REDUCTION, REDUCE_L1},
    {"ReduceL2", reduce, "Ds", REDUCTION, REDUCE_L2},
    {"ReduceLogSum", reduce, "Ds", REDUCTION, REDUCE_LOG_SUM},
    {"ReduceLogSumExp", reduce, "Ds", REDUCTION, REDUCE_LOG_SUM_EXP},
    {"ReduceMin", reduce, "Ds", REDUCTION, REDUCE_MIN},
    {"ReduceSumSquare", reduce, "Ds", REDUCTION, REDUCE_SQUARES},
    {"ReduceMean", reduce, "Ds", REDUCTION, REDUCE_MEAN},
    {"ReduceSum", reduce, "Ds", REDUCTION, REDUCE_SUM},
    {"Softmax", softmax, "D", "axis", MODE_NONE},
    {0},
};
