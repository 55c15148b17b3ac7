// A `resize` layer where one computes what the node does. Anything else, such as cubic
// interpolation, is done one axis at a time: a gather of each output's taps, and their weighted
// sum.
#include "model/lower/operators/resample.h"

#include <math.h>

enum { LARGEST_DENOMINATOR = 1000 };

bool resample_is_nearest(const Node *node)
{
    return !node_attribute(node, "mode") || node_says(node, "mode", "nearest");
}

static bool is_cubic(const Node *node)
{
    return node_says(node, "mode", "cubic") || node_says(node, "mode", "bicubic_pillow");
}

static bool is_pillow(const Node *node)
{
    return node_says(node, "mode", "bilinear_pillow") || node_says(node, "mode", "bicubic_pillow");
}

// Before ONNX's opset 11 and IR's Interpolate-4 there was one rule, and one way to round.
static bool is_early(const Lowering *lowering)
{
    return lowering->graph->opset < 11 ||
           (lowering->graph->dialect == DIALECT_OPENVINO && node_attribute(lowering->node, "axes"));
}

static ResizeGrid grid_of(const Lowering *lowering)
{
    const Node *node = lowering->node;
    if (is_pillow(node))
        return GRID_HALF_PIXEL;
    if (node_says(node, RULE, "align_corners") || node_integer(node, "align_corners", 0))
        return GRID_ALIGN_CORNERS;
    if (is_early(lowering) || node_says(node, RULE, "asymmetric"))
        return GRID_ASYMMETRIC;
    return node_says(node, RULE, "tf_half_pixel_for_nn") ? GRID_TF_HALF_PIXEL : GRID_HALF_PIXEL;
}

static ResizeRounding rounding_of(const Lowering *lowering, double scale)
{
    const Node *node = lowering->node;
    if (is_early(lowering) || node_says(node, "nearest_mode", "simple"))
        return scale < 1 ? ROUND_CEIL : ROUND_FLOOR;
    return node_says(node, "nearest_mode", "floor")               ? ROUND_FLOOR
           : node_says(node, "nearest_mode", "ceil")              ? ROUND_CEIL
           : node_says(node, "nearest_mode", "round_prefer_ceil") ? ROUND_HALF_UP
                                                                  : ROUND_HALF_DOWN;
}

static bool is_kept(const Resizing *resizing, int axis)
{
    return resizing->input.size[axis] == resizing->output.size[axis] &&
           resizing->scales[axis] == 1 && resizing->starts[axis] == 0 && resizing->ends[axis] == 1;
}

// Where an output lies in the input. This is in floats, as in ONNX Runtime, whose roundings decide
// which neighbour a position on a border takes.
static float locate(const Lowering *lowering, const Resizing *resizing, int axis, int64_t position)
{
    const Node *node = lowering->node;
    float at = (float)position, scale = (float)resizing->scales[axis];
    float input = (float)resizing->input.size[axis], output = (float)resizing->output.size[axis];
    float start = (float)resizing->starts[axis], end = (float)resizing->ends[axis];
    if (is_kept(resizing, axis))
        return at;
    if (node_says(node, RULE, "tf_crop_and_resize"))
        return output > 1 ? start * (input - 1) + at * (end - start) * (input - 1) / (output - 1)
                          : (start + end) / 2 * (input - 1);
    ResizeGrid grid = grid_of(lowering);
    if (output == 1 && (grid == GRID_ALIGN_CORNERS || node_says(node, RULE, "pytorch_half_pixel")))
        return 0;
    if (grid != GRID_HALF_PIXEL)
        return grid == GRID_ALIGN_CORNERS ? at * (input - 1) / (output - 1)
                                          : (grid == GRID_ASYMMETRIC ? at : at + 0.5F) / scale;
    if (!node_says(node, RULE, "half_pixel_symmetric"))
        return (at + 0.5F) / scale - 0.5F;
    return (float)(input / 2 * (1 - output / (scale * input)) + (at + 0.5) / scale - 0.5);
}

static double clamp_to_axis(const Resizing *resizing, int axis, double source)
{
    return fmin(fmax(source, 0), (double)resizing->input.size[axis] - 1);
}

static double nearest_entry(const Lowering *lowering, const Resizing *resizing, int axis,
                            double source)
{
    return resize_round(rounding_of(lowering, resizing->scales[axis]),
                        clamp_to_axis(resizing, axis, source));
}

// Below 1 where the filter is widened, to smooth what shrinks.
static double filter_scale(const Lowering *lowering, const Resizing *resizing, int axis)
{
    const Node *node = lowering->node;
    bool heeded = lowering->graph->dialect == DIALECT_ONNX; // OpenVINO's CPU plugin ignores it
    bool smooths = is_pillow(node) ||
                   (heeded && node_integer(node, "antialias", 0) && !resample_is_nearest(node));
    return smooths ? fmin(resizing->scales[axis], 1) : 1;
}

static bool layer_agrees(const Lowering *lowering, const Resizing *resizing, int axis,
                         const Layer *layer, Axis own)
{
    for (int64_t i = 0; i < resizing->output.size[axis]; i++) {
        double wanted = locate(lowering, resizing, axis, i),
               source = layer_resize_source(layer, own, i);
        bool agrees =
            layer->mode == MODE_NEAREST
                ? resize_round(layer->resize.rounding, source) ==
                      nearest_entry(lowering, resizing, axis, wanted)
                : fabs(source - clamp_to_axis(resizing, axis, wanted)) <= 5e-7 * (source + 1);
        if (!agrees)
            return false;
    }
    return true;
}

// Gives the layer the axis's scale as a fraction, unless the sizes say as much.
static bool fit_axis(const Lowering *lowering, const Resizing *resizing, int axis, Layer *layer,
                     Axis own)
{
    if (layer_agrees(lowering, resizing, axis, layer, own))
        return true;
    for (int64_t over = 1; over <= LARGEST_DENOMINATOR; over++) {
        double times = resizing->scales[axis] * (double)over;
        if (times < LARGEST_EXACT_INTEGER && fabs(times - round(times)) < 2e-7 * times) {
            *(own == AXIS_Y ? &layer->resize.times.y : &layer->resize.times.x) =
                (int64_t)round(times);
            *(own == AXIS_Y ? &layer->resize.over.y : &layer->resize.over.x) = over;
            return layer_agrees(lowering, resizing, axis, layer, own);
        }
    }
    return false;
}

// For the last two axes. The layer has its input's sizes.
static bool fit_layer(const Lowering *lowering, const Resizing *resizing, Layer *layer)
{
    const Node *node = lowering->node;
    int rank = resizing->input.rank, rows = rank - 2;
    bool fits = !is_cubic(node) && !node_says(node, RULE, "tf_crop_and_resize");
    for (int axis = 0; axis < rank; axis++)
        fits = fits && (axis < rows ? is_kept(resizing, axis)
                                    : filter_scale(lowering, resizing, axis) == 1);
    layer->mode = resample_is_nearest(node) ? MODE_NEAREST : MODE_BILINEAR;
    layer->resize.grid = grid_of(lowering);
    if (layer->mode == MODE_NEAREST)
        layer->resize.rounding = rounding_of(lowering, resizing->scales[rank - 1]);
    layer->resize.size =
        (Pair){rank == 3 ? 1 : resizing->output.size[rows], resizing->output.size[rank - 1]};
    return fits &&
           (rank == 3 ? is_kept(resizing, rows)
                      : fit_axis(lowering, resizing, rows, layer, AXIS_Y)) &&
           fit_axis(lowering, resizing, rank - 1, layer, AXIS_X);
}

static double filter_weight(const Node *node, double distance)
{
    double a = is_pillow(node) ? -0.5 : node_real(node, "cubic_coeff_a", -0.75), d = fabs(distance);
    if (!is_cubic(node))
        return fmax(1 - d, 0);
    return d <= 1  ? ((a + 2) * d - (a + 3)) * d * d + 1
           : d < 2 ? ((d - 5) * d + 8) * d * a - 4 * a
                   : 0;
}

// Both arrays have a row for each tap.
static void fill_taps(const Lowering *lowering, const Resizing *resizing, int axis,
                      Array *positions, Array *weights)
{
    const Node *node = lowering->node;
    int64_t outputs = resizing->output.size[axis], taps = array_count(positions) / outputs;
    bool excludes = node_integer(node, "exclude_outside", 0) ||
                    (lowering->graph->dialect == DIALECT_OPENVINO &&
                     (is_pillow(node) || node_says(node, "mode", "linear")));
    double scale = filter_scale(lowering, resizing, axis);
    for (int64_t i = 0; i < outputs; i++) {
        double source = locate(lowering, resizing, axis, i), sum = 0;
        for (int64_t tap = 0, before = taps / 2 - 1; tap < taps; tap++) {
            double entry = taps == 1 ? nearest_entry(lowering, resizing, axis, source)
                                     : floor(source) + (double)(tap - before);
            double inside = clamp_to_axis(resizing, axis, entry);
            double weight =
                excludes && inside != entry ? 0 : filter_weight(node, (entry - source) * scale);
            array_set_real(positions, tap * outputs + i, inside);
            array_set_real(weights, tap * outputs + i, weight);
            sum += weight;
        }
        for (int64_t at = i; at < taps * outputs; at += outputs)
            array_set_real(weights, at,
                           sum == 0 ? 1 / (double)taps : array_real(weights, at) / sum);
    }
}

// What lies outside a crop's input gets a value of its own.
static Operand extrapolate(Lowering *lowering, Operand x, const Resizing *resizing, int axis)
{
    Operand inside =
        emit_positions(lowering, resizing->output.size[axis], axis, resizing->output.rank);
    for (int64_t i = 0; inside.array.data && i < resizing->output.size[axis]; i++) {
        double source = locate(lowering, resizing, axis, i);
        array_set_integer(&inside.array, i, source == clamp_to_axis(resizing, axis, source));
    }
    return EMIT_FORMULA(lowering, x.array.integer, "where(in2,in,in3)", x, inside,
                        emit_scalar(lowering, node_real(lowering->node, "extrapolation_value", 0)));
}

static Operand resample_axis(Lowering *lowering, Operand x, const Resizing *resizing, int axis)
{
    double reach =
        (is_cubic(lowering->node) ? 2 : 1) / fmax(filter_scale(lowering, resizing, axis), 0x1p-24);
    int64_t taps = resample_is_nearest(lowering->node) ? 1 : 2 * (int64_t)ceil(reach);
    Shape shape = x.array.shape;
    int64_t outputs = shape.size[axis] = resizing->output.size[axis];
    Operand positions = emit_list(lowering, taps * outputs, true),
            weights = emit_list(lowering, taps * outputs, false);
    if (positions.array.data && weights.array.data)
        fill_taps(lowering, resizing, axis, &positions.array, &weights.array);
    else
        positions.array.data = weights.array.data = NULL;
    x = emit_gather(lowering, x, positions, axis, 0);
    if (taps == 1)
        return x;
    Shape spread = {
        4, {shape_span(&shape, 0, axis), taps, outputs, shape_span(&shape, axis + 1, shape.rank)}};
    x = EMIT_FORMULA(lowering, false, "in*in2", emit_reshape(x, &spread),
                     emit_reshape(weights, &(Shape){3, {taps, outputs, 1}}));
    return emit_reshape(emit_reduce(lowering, x, BIT(1), MODE_SUM), &shape);
}

Operand resample(Lowering *lowering, Operand x, const Resizing *resizing)
{
    const Shape *input = &resizing->input;
    int rank = input->rank;
    // The runtimes copy, whatever the scales.
    if (shape_equal(input, &resizing->output) &&
        !node_says(lowering->node, RULE, "tf_crop_and_resize"))
        return x;
    for (int axis = 0; axis < rank; axis++) {
        // Each position is looked at.
        if (!lowering_examine(lowering, &(Array){{1, {resizing->output.size[axis] / 4}}}))
            return UNKNOWN_OPERAND;
    }
    Shape planes = *input;
    if (rank > AXIS_COUNT)
        planes = (Shape){4,
                         {input->size[0], shape_span(input, 1, rank - 2), input->size[rank - 2],
                          input->size[rank - 1]}};
    Step step = emit_begin(KIND_RESIZE);
    step.layer.inputs[0] = shape_to_tensor(&planes, lowering->type);
    if (rank > 2 && !x.array.integer && fit_layer(lowering, resizing, &step.layer)) {
        emit_read(lowering, &step, emit_reshape(x, &planes));
        return emit_reshape(emit_finish_or_fold(lowering, &step), &resizing->output);
    }
    for (int axis = rank; axis-- && !lowering_failed(lowering);)
        if (!is_kept(resizing, axis))
            x = resample_axis(lowering, x, resizing, axis);
    for (int axis = 0; axis < rank && node_says(lowering->node, RULE, "tf_crop_and_resize"); axis++)
        if (!is_kept(resizing, axis))
            x = extrapolate(lowering, x, resizing, axis);
    return x;
}
