// layer_complete: the checks that all kinds share, around the kind's own `shape` and `check`.
#include "layer/layer.h"

#include "base/number.h"
#include "layer/kinds/common.h"

#include <string.h>

// Far beyond any device, and small enough that no product of sizes overflows.
#define MOST_ELEMENTS 0x1p40

// Also settles the rank: BxF and BxFx1x1 are the same tensor, so the layout decides.
static bool complete_tensor(Tensor *tensor, const char *role, Error *error)
{
    int64_t *size = tensor->size;
    if (tensor->rank == 2)
        size[AXIS_Y] = size[AXIS_X] = 1;
    if (tensor->layout != LAYOUT_ANY)
        tensor->rank = layout_rank(tensor->layout);
    if (tensor->rank > AXIS_COUNT)
        return error_set(error, ERROR_INPUT,
                         "the %s's layout %s has 5 dimensions, and a layer has 4", role,
                         layout_names.names[tensor->layout]);
    double elements = 1;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        const char *name = axis_names.names[axis];
        if (!shape_check_range("the size", size[axis], 1, error) ||
            !shape_check_range("the padding", tensor->before[axis], 0, error) ||
            !shape_check_range("the padding", tensor->after[axis], 0, error))
            return error_prefix(error, "%s of the %s", name, role);
        int64_t extent = tensor->before[axis] + size[axis] + tensor->after[axis];
        if (axis >= tensor->rank && extent != 1)
            return error_set(error, ERROR_INPUT,
                             "the %s spans %" PRId64 " in %s, but its layout %s has no %s", role,
                             extent, name, layout_names.names[tensor->layout], name);
        elements *= (double)extent;
    }
    if (elements > MOST_ELEMENTS)
        return error_set(error, ERROR_INPUT,
                         "the %s is too large: %" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64
                         " makes %.3g elements, and the limit is %.3g",
                         role, size[0], size[1], size[2], size[3], elements, MOST_ELEMENTS);
    return tensor_complete_view(tensor, error) || error_prefix(error, "the %s's view", role);
}

static bool check_weights(const Layer *layer, Error *error)
{
    int64_t inputs = layer->inputs[0].size[AXIS_F], outputs = layer->output.size[AXIS_F];
    if (!shape_check_range("groups", layer->groups, 1, error) ||
        !shape_check_range("split", layer->split, 1, error))
        return false;
    int64_t groups = layer_total_groups(layer), shape[4];
    if (inputs % groups || outputs % groups)
        return error_set(error, ERROR_INPUT,
                         "%" PRId64 " groups don't divide the features: %" PRId64 " in and %" PRId64
                         " out",
                         groups, inputs, outputs);
    layer_weights_shape(layer, shape);
    double count = (double)shape[0] * (double)shape[1] * (double)shape[2] * (double)shape[3];
    if (count > MOST_ELEMENTS)
        return error_set(error, ERROR_INPUT,
                         "the weights are too large: %.3g elements, and the limit is %.3g", count,
                         MOST_ELEMENTS);
    return true;
}

static bool check_residual(Layer *layer, Tensor *second, Error *error)
{
    const Tensor *output = &layer->output;
    if (second->size[AXIS_B] == 0)
        memcpy(second->size, output->size, sizeof second->size);
    second->type = output->type;
    if (!complete_tensor(second, "second input", error))
        return false;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        int64_t size = ceil_div(second->size[axis], pair_along(layer->stride2, axis));
        if (size != output->size[axis])
            return shape_mismatch("the second input differs from the output", axis, size,
                                  output->size[axis], error);
    }
    return true;
}

bool layer_complete(Layer *layer, Error *error)
{
    const KindInfo *info = kind_of(layer);
    Tensor *output = &layer->output;
    if (layer->math == MATH_TF32 && layer->inputs[0].type != TYPE_F32)
        return error_set(error, ERROR_INPUT, "math=tf32 applies only to f32 inputs");
    if (!quantized_complete(layer, error))
        return false;
    for (int i = 0; i < layer->input_count; i++)
        if (!layer_is_residual(layer, i) &&
            !complete_tensor(&layer->inputs[i], i ? "further input" : "input", error))
            return false;
    if (!shape_check_pair("stride", layer->window.stride, 1, error) ||
        !shape_check_pair("stride2", layer->stride2, 1, error) || !info->shape(layer, error))
        return false;
    bool flat = output->size[AXIS_Y] == 1 && output->size[AXIS_X] == 1;
    if (info->output_rank != OUTPUT_RANK_STATED)
        output->rank = info->output_rank == OUTPUT_RANK_2 ? 2 : flat ? layer->inputs[0].rank : 4;
    if (!complete_tensor(output, "output", error) || (info->check && !info->check(layer, error)) ||
        (layer_has_weights(layer) && !check_weights(layer, error)))
        return false;
    for (int i = 1; i < layer->input_count; i++)
        if (layer_is_residual(layer, i) && !check_residual(layer, &layer->inputs[i], error))
            return false;
    if (layer->in_place && !tensor_equal(&layer->inputs[1], output))
        return error_set(error, ERROR_INPUT,
                         "in_place needs the second input to have the output's shape, "
                         "layout and padding");
    return true;
}
