#include "model/lower/override/samples.h"

int samples_find_axis(const Shape *shape, int64_t stride, int64_t samples)
{
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t pitch = shape_span(shape, axis + 1, shape->rank);
        if (pitch && stride % pitch == 0 && pitch * shape->size[axis] % (stride * samples) == 0)
            return axis;
    }
    return NOWHERE;
}

// With its padding, which for a crop is the rest of the flow.
static Shape whole_shape(const Tensor *tensor)
{
    Shape shape = {0};
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        shape_append(&shape, tensor->before[axis] + tensor->size[axis] + tensor->after[axis]);
    return shape;
}

static bool pools_along(const Layer *layer, int axis)
{
    int64_t size = axis == AXIS_Y ? layer->window.size.y : layer->window.size.x;
    int64_t stride = axis == AXIS_Y ? layer->window.stride.y : layer->window.stride.x;
    return axis >= AXIS_Y && (size != 1 || stride != 1);
}

// The output's axis that has the entries of an input's, one for one, or NOWHERE.
static int carry_axis(const Layer *layer, int axis)
{
    switch (layer->kind) {
    case KIND_ELTWISE:
    case KIND_REORDER:
    case KIND_CONCAT:
        return axis;
    case KIND_POOL:
        return pools_along(layer, axis) ? NOWHERE : axis;
    case KIND_SOFTMAX:
        return layer->axes & BIT(axis) ? NOWHERE : axis;
    case KIND_PERMUTE:
        for (int to = 0; to < AXIS_COUNT; to++)
            if ((int)layer->order[to] == axis)
                return to;
        return NOWHERE;
    default:
        return axis == AXIS_B ? axis : NOWHERE;
    }
}

// 0 where the layer mixes the input's samples.
static int64_t carry_stride(const Layer *layer, int input, int64_t stride, int64_t samples)
{
    if (layer->kind == KIND_ACTIVATION || layer->kind == KIND_RESHAPE)
        return stride;
    Shape from = whole_shape(&layer->inputs[input]), to = whole_shape(&layer->output);
    int axis = samples_find_axis(&from, stride, samples);
    int carried = axis == NOWHERE ? NOWHERE : carry_axis(layer, axis);
    // A crop or a concatenation along the axis changes its size.
    if (carried == NOWHERE || to.size[carried] != from.size[axis])
        return 0;
    return stride / shape_span(&from, axis + 1, AXIS_COUNT) *
           shape_span(&to, carried + 1, AXIS_COUNT);
}

int64_t samples_follow(Lowering *lowering, const Step *step)
{
    int64_t result = 0;
    for (int i = 0; i < step->layer.input_count; i++) {
        int64_t stride = lowering->network->flows.items[step->inputs[i]].sample_stride;
        if (!stride)
            continue;
        stride = carry_stride(&step->layer, i, stride, lowering->samples);
        lowering->mixed = lowering->mixed || !stride || (result && result != stride);
        result = stride;
    }
    return result;
}
