#include "model/lower/operators/window.h"

#include "base/number.h"

#include <inttypes.h>

bool window_check_rank(Lowering *lowering, const Shape *input)
{
    if (input->rank < 3)
        lowering_invalid(lowering, "its input, %s, has no spatial axis", shape_text(input).text);
    if (input->rank > 4)
        lowering_unsupported(lowering,
                             "it has %d spatial axes; layers have two, so %d-D convolutions and "
                             "pools have no kernel",
                             input->rank - 2, input->rank - 2);
    return !lowering_failed(lowering);
}

Pair window_pair_of(const int64_t *items, int axes, int64_t neutral)
{
    return axes == 2 ? (Pair){items[0], items[1]} : (Pair){neutral, items[0]};
}

IntegerList window_read_sizes(Lowering *lowering, const char *name, size_t position, int count)
{
    IntegerList list = lowering_list(lowering, name, position);
    if (list.count > 0 && list.count != count)
        lowering_invalid(lowering, "%s has %d values, but needs %d", name, list.count, count);
    for (int i = 0; i < list.count; i++)
        if (list.items[i] < 0 || list.items[i] > INT32_MAX)
            lowering_invalid(lowering, "%s holds %" PRId64, name, list.items[i]);
    return lowering_failed(lowering) ? (IntegerList){-1} : list;
}

Pair window_read_pair(Lowering *lowering, const char *name, int axes, int64_t neutral)
{
    IntegerList list = window_read_sizes(lowering, name, NO_INPUT, axes);
    return list.count > 0 ? window_pair_of(list.items, axes, neutral) : (Pair){neutral, neutral};
}

bool window_pads_to_same(const Node *node)
{
    return node_says(node, "auto_pad", "SAME_UPPER") || node_says(node, "auto_pad", "SAME_LOWER");
}

void window_spread_pads(Pair total, bool odd_one_last, Window *window)
{
    int64_t odd = !odd_one_last;
    window->pad_before = (Pair){(total.y + odd) / 2, (total.x + odd) / 2};
    window->pad_after = (Pair){total.y - window->pad_before.y, total.x - window->pad_before.x};
}

Pair window_span(const Window *window)
{
    return (Pair){(window->size.y - 1) * window->dilation.y + 1,
                  (window->size.x - 1) * window->dilation.x + 1};
}

static int64_t pad_for_same(int64_t input, int64_t stride, int64_t span)
{
    return max_i64(0, (ceil_div(input, max_i64(stride, 1)) - 1) * stride + span - input);
}

void window_read(Lowering *lowering, int axes, Layer *layer)
{
    Window *window = &layer->window;
    window->stride = window_read_pair(lowering, "strides", axes, 1);
    window->dilation = window_read_pair(lowering, "dilations", axes, 1);
    if (window_pads_to_same(lowering->node)) {
        const int64_t *input = layer->inputs[0].size;
        Pair span = window_span(window);
        Pair total = {pad_for_same(input[AXIS_Y], window->stride.y, span.y),
                      pad_for_same(input[AXIS_X], window->stride.x, span.x)};
        window_spread_pads(total, node_says(lowering->node, "auto_pad", "SAME_UPPER"), window);
    } else if (!node_says(lowering->node, "auto_pad", "VALID")) {
        IntegerList pads = window_read_sizes(lowering, "pads", NO_INPUT, 2 * axes);
        window->pad_before = pads.count > 0 ? window_pair_of(pads.items, axes, 0)
                                            : window_read_pair(lowering, "pads_begin", axes, 0);
        window->pad_after = pads.count > 0 ? window_pair_of(pads.items + axes, axes, 0)
                                           : window_read_pair(lowering, "pads_end", axes, 0);
    }
}

void window_absorb_border(Lowering *lowering, Step *step)
{
    Window *window = &step->layer.window;
    Pair span = window_span(window);
    const ZeroBorder *border = &lowering->borders[lowering->node->inputs.items[0]];
    Pair before = {window->pad_before.y + border->before.y,
                   window->pad_before.x + border->before.x};
    Pair after = {window->pad_after.y + border->after.y, window->pad_after.x + border->after.x};
    // A quantised operator's pad is its zero point.
    if (lowering->substitutes || border->inner.kind == OPERAND_UNKNOWN ||
        !array_count(&border->inner.array) || max_i64(before.y, after.y) >= span.y ||
        max_i64(before.x, after.x) >= span.x)
        return;
    window->pad_before = before;
    window->pad_after = after;
    step->layer.input_count = 0;
    emit_read(lowering, step, border->inner);
    vector_push(&step->nodes, border->node);
    if (step->layer.mode == MODE_AVG)
        step->layer.mode = MODE_AVG_PADDED;
}

Operand window_finish(Lowering *lowering, Step *step, int axes)
{
    Operand result = emit_finish(lowering, step);
    const int64_t *size = result.array.shape.size;
    return axes == 2 ? result : emit_reshape(result, &(Shape){3, {size[0], size[1], size[3]}});
}
