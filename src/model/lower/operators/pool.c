// Pools with a window. Those over whole axes are in reduce.c.
#include "model/lower/operators/window.h"

#include "base/number.h"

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
    Pair span = window_span(window), before = window->pad_before, after = window->pad_after;
    after.y += overhang(before.y + input[AXIS_Y] + after.y, span.y, window->stride.y);
    after.x += overhang(before.x + input[AXIS_X] + after.x, span.x, window->stride.x);
    if (keeps_last && (after.y >= span.y || after.x >= span.x))
        lowering_unsupported(lowering, "its last window starts past the input");
    layer->ceil_mode = !window_pads_to_same(node);
    if (layer->ceil_mode && layer->mode == MODE_AVG_PADDED)
        window->pad_after = (Pair){min_i64(after.y, span.y - 1), min_i64(after.x, span.x - 1)};
}

static Operand pool(Lowering *lowering)
{
    const Node *node = lowering->node;
    Operand x = lowering_input(lowering, 0);
    int axes = x.array.shape.rank - 2;
    if (!window_check_rank(lowering, &x.array.shape))
        return UNKNOWN_OPERAND;
    if (!node_attribute(node, "kernel_shape"))
        return lowering_invalid(lowering, "it has no kernel_shape");
    Step step = emit_begin(KIND_POOL);
    Layer *layer = &step.layer;
    emit_read(lowering, &step, x);
    layer->window.size = window_read_pair(lowering, "kernel_shape", axes, 1);
    window_read(lowering, axes, layer);
    layer->ceil_mode = node_integer(node, "ceil_mode", 0) && !window_pads_to_same(node);
    const Window *window = &layer->window;
    bool padded =
        window->pad_before.y || window->pad_before.x || window->pad_after.y || window->pad_after.x;
    layer->mode = lowering->variant;
    if (layer->mode == MODE_AVG && padded && node_integer(node, "count_include_pad", 0))
        layer->mode = MODE_AVG_PADDED;
    round_as_openvino(lowering, layer);
    if (!layer->ceil_mode &&
        (layer->mode == MODE_AVG_PADDED || (layer->mode == MODE_AVG && !padded)))
        window_absorb_border(lowering, &step);
    return window_finish(lowering, &step, axes);
}

#define ATTRIBUTES WINDOW_ATTRIBUTES "ceil_mode rounding_type=floor|ceil|ceil_torch "

const Operator pool_operators[] = {
    {"AveragePool", pool, "D", ATTRIBUTES "count_include_pad", MODE_AVG},
    // Its own three describe the positions, which we don't give.
    {"MaxPool", pool, "D", ATTRIBUTES "axis index_element_type=i32|i64 storage_order", MODE_MAX},
    {0},
};
