// Normalisations. A gain and a bias are emitted as arithmetic, which fusion moves into the layer.
#include "model/lower/emit.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

// Whether the operand is a feature map that was reshaped to batch, groups and the rest.
static bool is_grouped(const Lowering *lowering, Operand operand, uint32_t axes)
{
    const Shape *shape = &operand.array.shape,
                stored = emit_as_stored(lowering, operand).array.shape;
    return shape->rank > 2 && axes == axes_from(2, shape->rank) && stored.rank == AXIS_COUNT &&
           shape_count(shape) && stored.size[0] == shape->size[0] &&
           stored.size[1] > shape->size[1] && stored.size[1] % shape->size[1] == 0;
}

static Operand add_norm(Lowering *lowering, Operand operand, uint32_t axes, int64_t groups,
                        LayerMode mode, double epsilon)
{
    const Shape *shape = &operand.array.shape;
    if (!(epsilon >= 0 && epsilon <= FLT_MAX))
        return lowering_unsupported(lowering, "its epsilon is negative or not finite");
    Step step = emit_begin(KIND_NORM);
    Layer *layer = &step.layer;
    emit_read(lowering, &step, operand);
    layer->axes = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        layer->axes |= axes & BIT(axis) ? BIT(shape_tensor_axis(shape, axis)) : 0;
    layer->groups = groups;
    layer->mode = mode;
    layer->epsilon = (float)epsilon;
    // A sequence of tokens has no use for the layouts of feature maps.
    if (layer->axes == BIT(AXIS_X) && shape->rank == 3)
        emit_keep_plain(&step);
    return emit_reshape(emit_finish_or_fold(lowering, &step), shape);
}

Operand emit_norm(Lowering *lowering, Operand operand, uint32_t axes, LayerMode mode,
                  double epsilon)
{
    Shape shape = operand.array.shape, joined = {0};
    if (!axes)
        lowering_unsupported(lowering, "it normalises over no axis");
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    if (is_grouped(lowering, operand, axes)) {
        Operand map = emit_as_stored(lowering, operand);
        return emit_reshape(
            add_norm(lowering, map, axes_from(1, AXIS_COUNT), shape.size[1], mode, epsilon),
            &shape);
    }
    if (shape.rank <= AXIS_COUNT)
        return add_norm(lowering, operand, axes, 1, mode, epsilon);
    uint32_t joined_axes = 0;
    for (int axis = 0; axis < shape.rank; axis++) {
        bool reduced = axes & BIT(axis);
        if (axis && reduced == !!(axes & BIT(axis - 1)))
            joined.size[joined.rank - 1] *= shape.size[axis];
        else
            shape_append(&joined, shape.size[axis]);
        joined_axes |= reduced ? BIT(joined.rank - 1) : 0;
    }
    if (joined.rank > AXIS_COUNT)
        return lowering_unsupported(lowering, "its axes alternate too often with the others");
    return emit_reshape(
        add_norm(lowering, emit_reshape(operand, &joined), joined_axes, 1, mode, epsilon), &shape);
}

static Operand apply(Lowering *lowering, Operand x, Operand by, LayerMode mode)
{
    bool folds = x.kind == OPERAND_CONSTANT && by.kind == OPERAND_CONSTANT;
    return folds ? emit_binary(lowering, x, by, mode) : emit_eltwise(lowering, x, by, mode);
}

// The node's inputs from `first` on are the gain and the bias, if it has them.
static Operand apply_inputs(Lowering *lowering, Operand x, size_t first)
{
    for (size_t i = 0; i < 2; i++)
        if (lowering_has_input(lowering, first + i))
            x = apply(lowering, x, lowering_input(lowering, first + i), i ? MODE_SUM : MODE_PROD);
    return x;
}

static double epsilon_of(const Lowering *lowering)
{
    return node_real(lowering->node, "epsilon", 1e-5);
}

static Operand variance_of(Lowering *lowering, Operand x, Operand mean, uint32_t axes)
{
    return emit_reduce(lowering, EMIT_FORMULA(lowering, false, "t:in-in2,t*t", x, mean), axes,
                       MODE_AVG);
}

static Operand layer_normalization(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    int rank = x.array.shape.rank;
    uint32_t axes =
        axes_from(lowering_axis(lowering, node_integer(lowering->node, "axis", -1), rank), rank);
    Operand result = apply_inputs(
        lowering, emit_norm(lowering, x, axes, lowering->variant, epsilon_of(lowering)), 1);
    if (lowering->variant == MODE_LAYER &&
        (lowering_is_read(lowering, 1) || lowering_is_read(lowering, 2))) {
        lowering->type = TYPE_F32;
        Operand mean = emit_reduce(lowering, x, axes, MODE_AVG);
        lowering_set_output(lowering, 1, mean);
        lowering_set_output(lowering, 2,
                            EMIT_FORMULA(lowering, false, "1/sqrt(in+in2)",
                                         variance_of(lowering, x, mean, axes),
                                         emit_scalar(lowering, epsilon_of(lowering))));
    }
    return result;
}

// ONNX Runtime's, which first adds its second input and its last. Its fourth output is that sum.
static Operand skip_normalization(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    bool centres = lowering->variant == MODE_LAYER;
    size_t last_input = centres ? 4 : 3;
    if (lowering_has_input(lowering, last_input))
        x = emit_binary(lowering, x, lowering_input(lowering, last_input), MODE_SUM);
    x = emit_binary(lowering, x, lowering_input(lowering, 1), MODE_SUM);
    lowering_set_output(lowering, 3, x);
    uint32_t last = BIT(lowering_axis(lowering, -1, x.array.shape.rank));
    x = emit_norm(lowering, x, last, lowering->variant,
                  node_real(lowering->node, "epsilon", 1e-12));
    return centres ? apply_inputs(lowering, x, 2)
                   : apply(lowering, x, lowering_input(lowering, 2), MODE_PROD);
}

// ONNX Runtime's start of a BERT. Its second output has each sample's length.
static Operand embedding_normalization(Lowering *lowering)
{
    enum { TOKENS, SEGMENTS, OF_TOKENS, OF_POSITIONS, OF_SEGMENTS, GAIN, MASK = 7, POSITIONS };
    Operand tokens = lowering_input(lowering, TOKENS);
    const Shape *shape = &tokens.array.shape;
    Operand mask = lowering_has_input(lowering, MASK) ? lowering_input(lowering, MASK) : tokens;
    bool segments = lowering_has_input(lowering, SEGMENTS);
    bool fits = shape->rank == 2 && segments == lowering_has_input(lowering, OF_SEGMENTS) &&
                shape_equal(shape, &mask.array.shape);
    for (size_t table = OF_TOKENS; table <= (segments ? OF_SEGMENTS : OF_POSITIONS); table++)
        fits = fits && lowering_input(lowering, table).array.shape.rank == 2;
    if (!fits)
        return lowering_invalid(lowering, "its tokens, tables and mask don't go together");
    Operand lists[] = {tokens,
                       lowering_has_input(lowering, POSITIONS)
                           ? lowering_input(lowering, POSITIONS)
                           : emit_positions(lowering, shape->size[1], 1, 2),
                       segments ? lowering_input(lowering, SEGMENTS) : UNKNOWN_OPERAND};
    Operand x = UNKNOWN_OPERAND;
    for (size_t i = 0; i < (segments ? 3 : 2); i++) {
        Operand rows =
            emit_gather(lowering, lowering_input(lowering, OF_TOKENS + i), lists[i], 0, 0);
        x = i ? emit_binary(lowering, x, rows, MODE_SUM) : rows;
    }
    Array lengths = {{1, {shape->size[0]}}, true};
    lowering_set_output(
        lowering, 1,
        lowering_has_input(lowering, MASK)
            ? emit_reshape(emit_reduce(lowering, EMIT_FORMULA(lowering, true, "eq(in,1)", mask),
                                       BIT(1), MODE_SUM),
                           &lengths.shape)
            : emit_filled(lowering, &lengths, 0));
    lowering_set_output(lowering, 2, x);
    x = emit_norm(lowering, x, BIT(2), MODE_LAYER, node_real(lowering->node, "epsilon", 1e-12));
    return apply_inputs(lowering, x, GAIN);
}

// Its gain and bias are lists, with a value for each feature or for each group.
static Operand normalize_groups(Lowering *lowering, Operand x, int64_t groups)
{
    Shape shape = x.array.shape;
    if (shape.rank > AXIS_COUNT)
        x = emit_around(x, 1);
    int rank = x.array.shape.rank;
    int64_t features = shape.size[1];
    if (rank < 2 || groups < 1 || features % groups)
        return lowering_invalid(lowering, "%" PRId64 " groups don't divide the features of %s",
                                groups, shape_text(&shape).text);
    bool single = groups == features && rank > 2;
    x = add_norm(lowering, x, axes_from(single ? 2 : 1, rank), single ? 1 : groups, MODE_LAYER,
                 epsilon_of(lowering));
    Shape along = shape_widen(&(Shape){0}, rank);
    along.size[1] = features;
    for (size_t i = 1; i <= 2; i++) {
        Operand list = lowering_input(lowering, i);
        int64_t count = array_count(&list.array);
        if (list.array.shape.rank != 1 || (count != features && count != groups) || !count)
            return lowering_invalid(lowering,
                                    "its weights have the wrong size: %s, for an input of %s",
                                    shape_text(&list.array.shape).text, shape_text(&shape).text);
        list = emit_repeat(lowering, list, 0, features / count, false);
        x = apply(lowering, x, emit_reshape(list, &along), i == 1 ? MODE_PROD : MODE_SUM);
    }
    return emit_reshape(x, &shape);
}

static Operand group_normalization(Lowering *lowering)
{
    return normalize_groups(lowering, lowering_input(lowering, 0),
                            node_integer(lowering->node, "num_groups", 0));
}

// PyTorch exports a group normalisation as this, between two reshapes.
static Operand instance_normalization(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    const Shape *shape = &x.array.shape;
    if (shape->rank < 3)
        return lowering_invalid(lowering, "its input has no axis after the features");
    Operand map =
        is_grouped(lowering, x, axes_from(2, shape->rank)) ? emit_as_stored(lowering, x) : x;
    return emit_reshape(normalize_groups(lowering, map, shape->size[1]), shape);
}

// ONNX's MeanVarianceNormalization, and both versions of IR's MVN.
static Operand standardize(Lowering *lowering)
{
    const Node *node = lowering->node;
    Operand x = lowering_input(lowering, 0);
    int rank = x.array.shape.rank;
    IntegerList list = lowering_list(
        lowering, node_attribute(node, "reduction_axes") ? "reduction_axes" : "axes", 1);
    bool onnx = lowering->graph->dialect == DIALECT_ONNX;
    uint32_t axes = list.count > 0
                        ? lowering_axes(lowering, &list, rank)
                        : axes_from(node_integer(node, "across_channels", 0) ? 1 : 2, rank) | onnx;
    double epsilon = node_real(node, "eps", 1e-9);
    bool scales = node_integer(node, "normalize_variance", 1);
    if (scales && !onnx && !node_says(node, "eps_mode", "outside_sqrt"))
        return emit_norm(lowering, x, axes, MODE_LAYER, epsilon);
    lowering->type = TYPE_F32;
    Operand mean = emit_reduce(lowering, x, axes, MODE_AVG);
    if (!scales)
        return emit_binary(lowering, x, mean, MODE_SUB);
    return EMIT_FORMULA(lowering, false, "(in-in2)/(sqrt(in3)+in4)", x, mean,
                        variance_of(lowering, x, mean, axes), emit_scalar(lowering, epsilon));
}

static Operand lp_normalization(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    uint32_t axes =
        BIT(lowering_axis(lowering, node_integer(lowering->node, "axis", -1), x.array.shape.rank));
    int64_t order = node_integer(lowering->node, "p", 2);
    if (order == 2)
        return emit_norm(lowering, x, axes, MODE_L2, FLT_MIN);
    if (order != 1)
        return lowering_invalid(lowering, "its p is neither 1 nor 2");
    lowering->type = TYPE_F32;
    Operand sum =
        emit_reduce(lowering, EMIT_FORMULA(lowering, false, "abs(in)", x), axes, MODE_SUM);
    return EMIT_FORMULA(lowering, false, "where(in2,in/in2,0)", x, sum);
}

// IR's. Where its epsilon is added to the sum, it is an RMS norm and a factor.
static Operand normalize_l2(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    IntegerList list = lowering_list(lowering, "axes", 1);
    uint32_t axes = lowering_axes(lowering, &list, x.array.shape.rank);
    double epsilon = node_real(lowering->node, "eps", 0), count = 1;
    if (node_says(lowering->node, "eps_mode", "max"))
        return emit_norm(lowering, x, axes, MODE_L2, epsilon);
    for (int axis = 0; axis < x.array.shape.rank; axis++)
        count *= axes & BIT(axis) ? (double)x.array.shape.size[axis] : 1;
    return apply(lowering, emit_norm(lowering, x, axes, MODE_RMS, epsilon / count),
                 emit_scalar(lowering, 1 / sqrt(count)), MODE_PROD);
}

#define OVER_LAST_AXES "axis epsilon stash_type"

const Operator norm_operators[] = {
    {"GroupNormalization", group_normalization, "DDD", "epsilon num_groups stash_type"},
    {"InstanceNormalization", instance_normalization, "DDD", "epsilon"},
    {"LayerNormalization", layer_normalization, "DDd", OVER_LAST_AXES, MODE_LAYER},
    {"LpNormalization", lp_normalization, "D", "axis p"},
    {"MeanVarianceNormalization", standardize, "D", "axes"},
    {"MVN", standardize, "Ds",
     "across_channels eps eps_mode=inside_sqrt|outside_sqrt normalize_variance reduction_axes"},
    {"NormalizeL2", normalize_l2, "DS", "eps eps_mode=add|max"},
    {"RMSNormalization", layer_normalization, "DD", OVER_LAST_AXES, MODE_RMS},
    {"SimplifiedLayerNormalization", layer_normalization, "DD", OVER_LAST_AXES, MODE_RMS},
    {"com.microsoft.SkipLayerNormalization", skip_normalization, "DDDdd", "epsilon", MODE_LAYER},
    {"com.microsoft.SkipSimplifiedLayerNormalization", skip_normalization, "DDDd", "epsilon",
     MODE_RMS},
    {"com.microsoft.EmbedLayerNormalization", embedding_normalization, "DdDDdDDdd",
     "epsilon mask_index_type"},
    {"RMS", layer_normalization, "Dd", "elementwise_affine epsilon to", MODE_RMS},
    {"ie_internal_opset.RMS", layer_normalization, "Dd", "elementwise_affine epsilon to", MODE_RMS},
    {0},
};
