// Convolutions and pools, in one or two dimensions. One dimension is a single row.
#include "model/lower/emit.h"

#include "base/number.h"

#include <inttypes.h>

static bool check_rank(Lowering *lowering, const Shape *input)
{
    if (input->rank < 3)
        lowering_invalid(lowering, "its input, %s, has no spatial axis", shape_text(input).text);
    if (input->rank > 4)
        lowering_unsupported(lowering, "it has %d spatial axes; layers have two", input->rank - 2);
    return !lowering_failed(lowering);
}

// From the values at `items`, one for each spatial axis.
static Pair pair_of(const int64_t *items, int axes, int64_t neutral)
{
    return axes == 2 ? (Pair){items[0], items[1]} : (Pair){neutral, items[0]};
}

static IntegerList read_sizes(Lowering *lowering, const char *name, size_t position, int count)
{
    IntegerList list = lowering_list(lowering, name, position);
    if (list.count > 0 && list.count != count)
        lowering_invalid(lowering, "%s has %d values, but needs %d", name, list.count, count);
    for (int i = 0; i < list.count; i++)
        if (list.items[i] < 0 || list.items[i] > INT32_MAX)
            lowering_invalid(lowering, "%s holds %" PRId64, name, list.items[i]);
    return lowering_failed(lowering) ? (IntegerList){-1} : list;
}

static Pair read_pair(Lowering *lowering, const char *name, int axes, int64_t neutral)
{
    IntegerList list = read_sizes(lowering, name, NO_INPUT, axes);
    return list.count > 0 ? pair_of(list.items, axes, neutral) : (Pair){neutral, neutral};
}

static bool pads_to_same(const Node *node)
{
    return node_says(node, "auto_pad", "SAME_UPPER") || node_says(node, "auto_pad", "SAME_LOWER");
}

static void spread_pads(Pair total, bool odd_one_last, Window *window)
{
    int64_t odd = !odd_one_last;
    window->pad_before = (Pair){(total.y + odd) / 2, (total.x + odd) / 2};
    window->pad_after = (Pair){total.y - window->pad_before.y, total.x - window->pad_before.x};
}

static Pair span_of(const Window *window)
{
    return (Pair){(window->size.y - 1) * window->dilation.y + 1,
                  (window->size.x - 1) * window->dilation.x + 1};
}

static int64_t pad_for_same(int64_t input, int64_t stride, int64_t span)
{
    return max_i64(0, (ceil_div(input, max_i64(stride, 1)) - 1) * stride + span - input);
}

// Everything but the window's size, which the layer already has.
static void read_window(Lowering *lowering, int axes, Layer *layer)
{
    Window *window = &layer->window;
    window->stride = read_pair(lowering, "strides", axes, 1);
    window->dilation = read_pair(lowering, "dilations", axes, 1);
    if (pads_to_same(lowering->node)) {
        const int64_t *input = layer->inputs[0].size;
        Pair span = span_of(window);
        Pair total = {pad_for_same(input[AXIS_Y], window->stride.y, span.y),
                      pad_for_same(input[AXIS_X], window->stride.x, span.x)};
        spread_pads(total, node_says(lowering->node, "auto_pad", "SAME_UPPER"), window);
    } else if (!node_says(lowering->node, "auto_pad", "VALID")) {
        IntegerList pads = read_sizes(lowering, "pads", NO_INPUT, 2 * axes);
        window->pad_before = pads.count > 0 ? pair_of(pads.items, axes, 0)
                                            : read_pair(lowering, "pads_begin", axes, 0);
        window->pad_after = pads.count > 0 ? pair_of(pads.items + axes, axes, 0)
                                           : read_pair(lowering, "pads_end", axes, 0);
    }
}

// Where a Pad node has put zeros around the input, the layer reads past it and pads by itself.
static void absorb_border(Lowering *lowering, Step *step)
{
    Window *window = &step->layer.window;
    Pair span = span_of(window);
    const ZeroBorder *border = &lowering->borders[lowering->node->inputs.items[0]];
    Pair before = {window->pad_before.y + border->before.y,
                   window->pad_before.x + border->before.x};
    Pair after = {window->pad_after.y + border->after.y, window->pad_after.x + border->after.x};
    if (border->inner.kind == OPERAND_UNKNOWN || !array_count(&border->inner.array) ||
        max_i64(before.y, after.y) >= span.y || max_i64(before.x, after.x) >= span.x)
        return;
    window->pad_before = before;
    window->pad_after = after;
    step->layer.input_count = 0;
    emit_read(lowering, step, border->inner);
    vector_push(&step->nodes, border->node);
    if (step->layer.mode == MODE_AVG)
        step->layer.mode = MODE_AVG_PADDED;
}

static Operand finish(Lowering *lowering, Step *step, int axes)
{
    Operand result = emit_finish(lowering, step);
    const int64_t *size = result.array.shape.size;
    return axes == 2 ? result : emit_reshape(result, &(Shape){3, {size[0], size[1], size[3]}});
}

// How far the last window reaches past the padded input, when their number is rounded up.
static int64_t overhang(int64_t padded, int64_t span, int64_t stride)
{
    return stride > 0 ? ((span - padded) % stride + stride) % stride : 0;
}

// IR's rounding. Its `ceil` keeps a last window that holds nothing, which no layer does, and an
// average that has pads, and counts them, counts the overhang too.
static void round_as_openvino(Lowering *lowering, Layer *layer)
{
    const Node *node = lowering->node;
    bool keeps_last = node_says(node, "rounding_type", "ceil");
    if (!keeps_last && !node_says(node, "rounding_type", "ceil_torch"))
        return;
    Window *window = &layer->window;
    const int64_t *input = layer->inputs[0].size;
    Pair span = span_of(window), before = window->pad_before, after = window->pad_after;
    after.y += overhang(before.y + input[AXIS_Y] + after.y, span.y, window->stride.y);
    after.x += overhang(before.x + input[AXIS_X] + after.x, span.x, window->stride.x);
    if (keeps_last && (after.y >= span.y || after.x >= span.x))
        lowering_unsupported(lowering, "its last window starts past the input");
    layer->ceil_mode = !pads_to_same(node);
    if (layer->ceil_mode && layer->mode == MODE_AVG_PADDED)
        window->pad_after = (Pair){min_i64(after.y, span.y - 1), min_i64(after.x, span.x - 1)};
}

static Operand pool(Lowering *lowering)
{
    const Node *node = lowering->node;
    Operand x = lowering_input(lowering, 0);
    int axes = x.array.shape.rank - 2;
    if (!check_rank(lowering, &x.array.shape))
        return UNKNOWN_OPERAND;
    if (!node_attribute(node, "kernel_shape"))
        return lowering_invalid(lowering, "it has no kernel_shape");
    Step step = emit_begin(KIND_POOL);
    Layer *layer = &step.layer;
    emit_read(lowering, &step, x);
    layer->window.size = read_pair(lowering, "kernel_shape", axes, 1);
    read_window(lowering, axes, layer);
    layer->ceil_mode = node_integer(node, "ceil_mode", 0) && !pads_to_same(node);
    const Window *window = &layer->window;
    bool padded =
        window->pad_before.y || window->pad_before.x || window->pad_after.y || window->pad_after.x;
    layer->mode = lowering->variant;
    if (layer->mode == MODE_AVG && padded && node_integer(node, "count_include_pad", 0))
        layer->mode = MODE_AVG_PADDED;
    round_as_openvino(lowering, layer);
    if (!layer->ceil_mode &&
        (layer->mode == MODE_AVG_PADDED || (layer->mode == MODE_AVG && !padded)))
        absorb_border(lowering, &step);
    return finish(lowering, &step, axes);
}

// The weights as groups, two axes of features and the filter's taps. IR gives the groups an axis
// of their own; in ONNX they are part of the first.
static bool read_filter(Lowering *lowering, int axes, Step *step)
{
    if (!lowering_weights(lowering, 1, "weights", &step->weights))
        return false;
    Layer *layer = &step->layer;
    Shape given = step->weights.shape;
    int lead = given.rank - axes - 2; // 1 when the groups have an axis
    int64_t groups = lead == 1 ? given.size[0] : node_integer(lowering->node, "group", 1);
    bool fits = (lead == 0 || lead == 1) && !step->weights.integer && groups > 0 &&
                shape_count(&given) && shape_span(&given, 0, lead + 1) % groups == 0;
    if (fits) {
        int64_t first = shape_span(&given, 0, lead + 1) / groups, second = given.size[lead + 1];
        layer->groups = groups;
        layer->window.size = pair_of(given.size + lead + 2, axes, 1);
        layer->output.size[AXIS_F] = groups * (layer->transposed ? second : first);
        step->weights.shape =
            (Shape){4, {groups, first, second, shape_span(&given, lead + 2, given.rank)}};
        Pair stated = read_pair(lowering, "kernel_shape", axes, 1);
        fits = groups * (layer->transposed ? first : second) == layer->inputs[0].size[AXIS_F] &&
               (!node_attribute(lowering->node, "kernel_shape") ||
                (stated.y == layer->window.size.y && stated.x == layer->window.size.x));
    }
    if (!fits) {
        Shape input = lowering_input(lowering, 0).array.shape;
        lowering_invalid(lowering,
                         "its weights have the wrong size: %s, for an input of %s in %" PRId64
                         " group(s)",
                         shape_text(&given).text, shape_text(&input).text, groups);
    }
    return !lowering_failed(lowering);
}

static void read_bias(Lowering *lowering, Step *step)
{
    if (!lowering_has_input(lowering, 2) || !lowering_weights(lowering, 2, "bias", &step->bias))
        return;
    step->layer.bias = BIAS_PER_FEATURE;
    int64_t outputs = step->layer.output.size[AXIS_F];
    if (array_count(&step->bias) != outputs || step->bias.integer) {
        lowering_invalid(lowering, "its bias has the wrong size: %s, for %" PRId64 " outputs",
                         shape_text(&step->bias.shape).text, outputs);
    }
}

// A transposed convolution's pads follow from its output's size, where that is given or implied.
static void fit_output(Lowering *lowering, int axes, Layer *layer)
{
    Window *window = &layer->window;
    Pair input = {layer->inputs[0].size[AXIS_Y], layer->inputs[0].size[AXIS_X]};
    Pair output = {input.y * window->stride.y, input.x * window->stride.x}, span = span_of(window);
    IntegerList wanted = read_sizes(lowering, "output_shape", 3, axes);
    layer->extra = read_pair(lowering, "output_padding", axes, 0);
    bool same = pads_to_same(lowering->node), onnx = lowering->graph->dialect == DIALECT_ONNX;
    if (wanted.count > 0) {
        output = pair_of(wanted.items, axes, 1);
    } else if (!same || !onnx) {
        if (same)
            window->pad_before = window->pad_after = (Pair){0};
        return;
    }
    Pair total = {(input.y - 1) * window->stride.y + span.y + layer->extra.y - output.y,
                  (input.x - 1) * window->stride.x + span.x + layer->extra.x - output.x};
    // Here OpenVINO's two words mean the opposite of ONNX's.
    bool odd_one_last = node_says(lowering->node, "auto_pad", onnx ? "SAME_UPPER" : "SAME_LOWER");
    if (same || onnx)
        spread_pads((Pair){max_i64(total.y, 0), max_i64(total.x, 0)}, odd_one_last, window);
    // An output that is asked for is filled up at its end. One that is only implied stays smaller.
    Pair after = {total.y - window->pad_before.y, total.x - window->pad_before.x};
    window->pad_after = (Pair){max_i64(after.y, 0), max_i64(after.x, 0)};
    if (wanted.count > 0)
        layer->extra =
            (Pair){layer->extra.y - min_i64(after.y, 0), layer->extra.x - min_i64(after.x, 0)};
}

static Operand convolution(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    int axes = x.array.shape.rank - 2;
    Step step = emit_begin(KIND_CONV);
    step.layer.transposed = lowering->variant;
    check_rank(lowering, &x.array.shape);
    emit_read(lowering, &step, x);
    if (lowering_failed(lowering) || !read_filter(lowering, axes, &step))
        return UNKNOWN_OPERAND;
    read_bias(lowering, &step);
    read_window(lowering, axes, &step.layer);
    if (step.layer.transposed) {
        fit_output(lowering, axes, &step.layer);
        Operand weights = {OPERAND_CONSTANT, step.weights};
        step.weights = emit_transpose(lowering, weights, (const int[]){0, 2, 1, 3}).array;
    } else {
        absorb_border(lowering, &step);
    }
    return finish(lowering, &step, axes);
}

#define WINDOW                                                                           \
    "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID|explicit| dilations kernel_shape pads " \
    "pads_begin "                                                                        \
    "pads_end strides "
#define POOL WINDOW "ceil_mode rounding_type=floor|ceil|ceil_torch "

const Operator window_operators[] = {
    {"AveragePool", pool, "D", POOL "count_include_pad", MODE_AVG},
    {"Conv", convolution, "DWw", WINDOW "group", false},
    {"ConvTranspose", convolution, "DWws", WINDOW "group output_padding output_shape", true},
    // Its own three describe the positions, which we don't give.
    {"MaxPool", pool, "D", POOL "axis index_element_type=i32|i64 storage_order", MODE_MAX},
    {0},
};
