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

// The odd row or column goes to the end only with SAME_UPPER.
static void spread_pads(const Node *node, Pair total, Window *window)
{
    int64_t odd = !node_says(node, "auto_pad", "SAME_UPPER");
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
        spread_pads(lowering->node, total, window);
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
    vector_each (border, &lowering->borders) {
        Pair before = {window->pad_before.y + border->before.y,
                       window->pad_before.x + border->before.x};
        Pair after = {window->pad_after.y + border->after.y, window->pad_after.x + border->after.x};
        if (border->edge != lowering->node->inputs.items[0] ||
            max_i64(before.y, after.y) >= span.y || max_i64(before.x, after.x) >= span.x)
            continue;
        window->pad_before = before;
        window->pad_after = after;
        step->layer.input_count = 0;
        emit_read(lowering, step, border->inner);
        vector_push(&step->nodes, border->node);
        if (step->layer.mode == MODE_AVG)
            step->layer.mode = MODE_AVG_PADDED;
    }
}

static Operand finish(Lowering *lowering, Step *step, int axes)
{
    Operand result = emit_finish(lowering, step);
    const int64_t *size = result.array.shape.size;
    return axes == 2 ? result : emit_reshape(result, &(Shape){3, {size[0], size[1], size[3]}});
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
    if (wanted.count > 0)
        output = pair_of(wanted.items, axes, 1);
    else if (!pads_to_same(lowering->node))
        return;
    Pair total = {(input.y - 1) * window->stride.y + span.y + layer->extra.y - output.y,
                  (input.x - 1) * window->stride.x + span.x + layer->extra.x - output.x};
    layer->extra.y -= min_i64(total.y, 0);
    layer->extra.x -= min_i64(total.x, 0);
    spread_pads(lowering->node, (Pair){max_i64(total.y, 0), max_i64(total.x, 0)}, window);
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

const Operator window_operators[] = {
    {"AveragePool", pool, 1, 1, MODE_AVG},
    {"Conv", convolution, 2, 1, false},
    {"ConvTranspose", convolution, 2, 1, true},
    {"MaxPool", pool, 1, 1, MODE_MAX},
    {0},
};
