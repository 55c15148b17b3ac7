// layer_complete: each kind's output shape, and what makes a layer impossible.
#include "layer/layer.h"

#include "base/number.h"

#include <inttypes.h>
#include <string.h>

// Far beyond any device, and small enough that no product of sizes overflows.
#define MOST_ELEMENTS 0x1p40
#define LARGEST_SIZE INT32_MAX

#define impossible(error, ...) error_set(error, ERROR_INPUT, __VA_ARGS__)

static bool check_range(const char *what, int64_t value, int64_t least, Error *error)
{
    if (value >= least && value <= LARGEST_SIZE)
        return true;
    return impossible(error, "%s is %" PRId64 ", but must be from %" PRId64 " to %d", what, value,
                      least, LARGEST_SIZE);
}

static bool check_pair(const char *what, Pair pair, int64_t least, Error *error)
{
    return check_range(what, pair.y, least, error) && check_range(what, pair.x, least, error);
}

// Also settles the rank: BxF and BxFx1x1 are the same tensor, so the layout decides.
static bool complete_tensor(Tensor *tensor, const char *role, Error *error)
{
    int64_t *size = tensor->size;
    if (tensor->rank == 2)
        size[AXIS_Y] = size[AXIS_X] = 1;
    if (tensor->layout != LAYOUT_ANY)
        tensor->rank = layout_rank(tensor->layout);
    double elements = 1;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        const char *name = axis_names.names[axis];
        if (!check_range("the size", size[axis], 1, error) ||
            !check_range("the padding", tensor->before[axis], 0, error) ||
            !check_range("the padding", tensor->after[axis], 0, error))
            return error_prefix(error, "%s of the %s", name, role);
        int64_t extent = tensor->before[axis] + size[axis] + tensor->after[axis];
        if (axis >= tensor->rank && extent != 1)
            return impossible(error, "the %s spans %" PRId64 " in %s, but its layout %s has no %s",
                              role, extent, name, layout_names.names[tensor->layout], name);
        elements *= (double)extent;
    }
    if (elements > MOST_ELEMENTS)
        return impossible(error,
                          "the %s is too large: %" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64
                          " makes %.3g elements, and the limit is %.3g",
                          role, size[0], size[1], size[2], size[3], elements, MOST_ELEMENTS);
    return true;
}

static int64_t along(Pair pair, Axis axis)
{
    return axis == AXIS_Y ? pair.y : axis == AXIS_X ? pair.x : 1;
}

static bool slide_window(Layer *layer, Axis axis, Error *error)
{
    const Window *window = &layer->window;
    int64_t input = layer->inputs[0].size[axis], stride = along(window->stride, axis);
    int64_t before = along(window->pad_before, axis), after = along(window->pad_after, axis);
    int64_t span = (along(window->size, axis) - 1) * along(window->dilation, axis) + 1;
    int64_t room = input + before + after - span, output;
    if (layer->transposed)
        output = (input - 1) * stride + span - before - after + along(layer->extra, axis);
    else
        output = room < 0 ? 0 : room / stride + 1;
    if (layer->ceil_mode && room > -stride) {
        output = (room + stride - 1) / stride + 1;
        output -= (output - 1) * stride >= input + before;
    }
    if (output < 1)
        return impossible(error,
                          "the output is empty in %s: the filter spans %" PRId64
                          ", and the input is %" PRId64 " with a pad of %" PRId64 " + %" PRId64,
                          axis_names.names[axis], span, input, before, after);
    if (layer->kind == KIND_POOL && (before >= span || (output - 1) * stride >= input + before))
        return impossible(error,
                          "a window would hold only padding in %s: it spans %" PRId64
                          ", and the pad is %" PRId64 " + %" PRId64,
                          axis_names.names[axis], span, before, after);
    layer->output.size[axis] = output;
    return true;
}

static bool shape_windowed(Layer *layer, Error *error)
{
    const Window *window = &layer->window;
    if (layer->inputs[0].rank != 4)
        return impossible(error, "%s needs a 4-D input, BxFxYxX", kind_names.names[layer->kind]);
    if (!layer->transposed && (layer->extra.y || layer->extra.x))
        return impossible(error, "extra applies only with transposed=yes");
    return check_pair("k", window->size, 1, error) &&
           check_pair("dilation", window->dilation, 1, error) &&
           check_pair("pad", window->pad_before, 0, error) &&
           check_pair("pad", window->pad_after, 0, error) &&
           check_pair("extra", layer->extra, 0, error) && slide_window(layer, AXIS_Y, error) &&
           slide_window(layer, AXIS_X, error);
}

static bool check_weights(const Layer *layer, Error *error)
{
    int64_t inputs = layer->inputs[0].size[AXIS_F], outputs = layer->output.size[AXIS_F];
    if (!check_range("groups", layer->groups, 1, error) ||
        !check_range("split", layer->split, 1, error))
        return false;
    int64_t groups = layer_total_groups(layer), shape[4];
    if (inputs % groups || outputs % groups)
        return impossible(error,
                          "%" PRId64 " groups don't divide the features: %" PRId64
                          " in and %" PRId64 " out",
                          groups, inputs, outputs);
    layer_weights_shape(layer, shape);
    double count = (double)shape[0] * (double)shape[1] * (double)shape[2] * (double)shape[3];
    if (count > MOST_ELEMENTS)
        return impossible(error, "the weights are too large: %.3g elements, and the limit is %.3g",
                          count, MOST_ELEMENTS);
    return true;
}

static bool mismatch(const char *problem, Axis axis, int64_t first, int64_t second, Error *error)
{
    return impossible(error, "%s in %s: %" PRId64 " against %" PRId64, problem,
                      axis_names.names[axis], first, second);
}

static bool shape_eltwise(Layer *layer, Error *error)
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        int64_t first = ceil_div(layer->inputs[0].size[axis], along(layer->window.stride, axis));
        int64_t second = ceil_div(layer->inputs[1].size[axis], along(layer->stride2, axis));
        if (first != second && first != 1 && second != 1)
            return mismatch("the inputs can't be broadcast", axis, first, second, error);
        layer->output.size[axis] = max_i64(first, second);
    }
    return true;
}

static bool check_residual(Layer *layer, Error *error)
{
    Tensor *second = &layer->inputs[1];
    const Tensor *output = &layer->output;
    if (second->size[AXIS_B] == 0)
        memcpy(second->size, output->size, sizeof second->size);
    second->type = output->type;
    if (!complete_tensor(second, "second input", error))
        return false;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        int64_t size = ceil_div(second->size[axis], along(layer->stride2, axis));
        if (size != output->size[axis])
            return mismatch("the second input differs from the output", axis, size,
                            output->size[axis], error);
    }
    return true;
}

static bool shape_concat(Layer *layer, Error *error)
{
    for (int i = 1; i < layer->input_count; i++) {
        for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
            int64_t size = layer->inputs[i].size[axis];
            if (axis == layer->axis)
                layer->output.size[axis] += size;
            else if (size != layer->output.size[axis])
                return mismatch("the inputs differ", axis, layer->output.size[axis], size, error);
        }
    }
    return true;
}

static bool shape_arg_max_min(Layer *layer, Error *error)
{
    static const int64_t exact_up_to[] = {
        [TYPE_F32] = 1 << 24, [TYPE_F16] = 2048, [TYPE_I8] = INT8_MAX, [TYPE_U8] = UINT8_MAX};
    int64_t positions = layer->inputs[0].size[layer->axis];
    if (layer->top_k < 1 || layer->top_k > positions)
        return impossible(error, "top_k is %" PRId64 ", but the axis has %" PRId64 " positions",
                          layer->top_k, positions);
    if (positions - 1 > exact_up_to[layer->output.type])
        return impossible(error, "%s can't hold %" PRId64 " positions exactly; widen out_type",
                          type_names.names[layer->output.type], positions);
    layer->output.size[layer->axis] = layer->top_k;
    return true;
}

static bool derive_shape(Layer *layer, Error *error)
{
    const Tensor *input = &layer->inputs[0];
    Tensor *output = &layer->output;
    if (layer->kind == KIND_RESHAPE)
        return true;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (axis != AXIS_F || !layer_has_weights(layer))
            output->size[axis] = input->size[layer->order[axis]];
    switch (layer->kind) {
    case KIND_CONV:
    case KIND_CONV_ELTWISE:
    case KIND_POOL:
        return shape_windowed(layer, error);
    case KIND_FC:
        output->size[AXIS_Y] = output->size[AXIS_X] = 1;
        return true;
    case KIND_ELTWISE:
        return shape_eltwise(layer, error);
    case KIND_CONCAT:
        return shape_concat(layer, error);
    case KIND_ARG_MAX_MIN:
        return shape_arg_max_min(layer, error);
    case KIND_LRN:
        return check_range("size", layer->lrn.size, 1, error);
    default:
        return true;
    }
}

static bool same_buffer(const Tensor *a, const Tensor *b)
{
    return a->layout == b->layout && !memcmp(a->size, b->size, sizeof a->size) &&
           !memcmp(a->before, b->before, sizeof a->before) &&
           !memcmp(a->after, b->after, sizeof a->after) && a->type == b->type;
}

bool layer_complete(Layer *layer, Error *error)
{
    Tensor *output = &layer->output;
    int given_inputs = layer->kind == KIND_CONV_ELTWISE ? 1 : layer->input_count;
    for (int i = 0; i < given_inputs; i++)
        if (!complete_tensor(&layer->inputs[i], i ? "further input" : "input", error))
            return false;
    if (!check_pair("stride", layer->window.stride, 1, error) ||
        !check_pair("stride2", layer->stride2, 1, error) || !derive_shape(layer, error))
        return false;
    if (layer->kind != KIND_RESHAPE) {
        bool flat = output->size[AXIS_Y] == 1 && output->size[AXIS_X] == 1;
        output->rank = layer->kind == KIND_FC ? 2 : flat ? layer->inputs[0].rank : 4;
    }
    if (!complete_tensor(output, "output", error))
        return false;
    if (layer_is_convolution(layer) && output->rank != 4)
        return impossible(error, "a convolution's output needs a 4-D layout");
    if (layer->kind == KIND_RESHAPE && tensor_count(output) != tensor_count(&layer->inputs[0]))
        return impossible(error, "the shape has %" PRId64 " elements, but the input has %" PRId64,
                          tensor_count(output), tensor_count(&layer->inputs[0]));
    if (layer_has_weights(layer) && !check_weights(layer, error))
        return false;
    if (layer->kind == KIND_CONV_ELTWISE && !check_residual(layer, error))
        return false;
    if (layer->in_place && !same_buffer(&layer->inputs[1], output))
        return impossible(error, "in_place needs the second input to have the output's shape, "
                                 "layout and padding");
    return true;
}
