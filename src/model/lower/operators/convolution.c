// Convolutions, plain and transposed.
#include "model/lower/operators/window.h"

#include "base/number.h"

#include <inttypes.h>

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
        layer->window.size = window_pair_of(given.size + lead + 2, axes, 1);
        layer->output.size[AXIS_F] = groups * (layer->transposed ? second : first);
        step->weights.shape =
            (Shape){4, {groups, first, second, shape_span(&given, lead + 2, given.rank)}};
        Pair stated = window_read_pair(lowering, "kernel_shape", axes, 1);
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
    Pair output = {input.y * window->stride.y, input.x * window->stride.x},
         span = window_span(window);
    IntegerList wanted = window_read_sizes(lowering, "output_shape", 3, axes);
    layer->extra = window_read_pair(lowering, "output_padding", axes, 0);
    bool same = window_pads_to_same(lowering->node),
         onnx = lowering->graph->dialect == DIALECT_ONNX;
    if (wanted.count > 0) {
        output = window_pair_of(wanted.items, axes, 1);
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
        window_spread_pads((Pair){max_i64(total.y, 0), max_i64(total.x, 0)}, odd_one_last, window);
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
    window_check_rank(lowering, &x.array.shape);
    emit_read(lowering, &step, x);
    if (lowering_failed(lowering) || !read_filter(lowering, axes, &step))
        return UNKNOWN_OPERAND;
    read_bias(lowering, &step);
    window_read(lowering, axes, &step.layer);
    if (step.layer.transposed) {
        fit_output(lowering, axes, &step.layer);
        Operand weights = {OPERAND_CONSTANT, step.weights};
        step.weights = emit_transpose(lowering, weights, (const int[]){0, 2, 1, 3}).array;
    } else {
        window_absorb_border(lowering, &step);
    }
    return window_finish(lowering, &step, axes);
}

const Operator convolution_operators[] = {
    {"Conv", convolution, "DWw", WINDOW_ATTRIBUTES "group", false},
    {"ConvTranspose", convolution, "DWws", WINDOW_ATTRIBUTES "group output_padding output_shape",
     true},
    {0},
};
