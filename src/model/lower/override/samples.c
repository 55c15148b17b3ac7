#include "model/lower/override/override.h"

#include "layer/kind.h"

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

// 0 where the layer mixes the input's samples.
static int64_t carry_stride(const Layer *layer, int input, int64_t stride, int64_t samples)
{
    if (kind_of(layer)->keeps_order)
        return stride;
    Shape from = whole_shape(&layer->inputs[input]), to = whole_shape(&layer->output);
    int axis = samples_find_axis(&from, stride, samples);
    int carried = axis == NOWHERE ? NO_AXIS : kind_of(layer)->output_axis(layer, (Axis)axis);
    if (input && axis == AXIS_Y && kind_of(layer)->multiplies_matrices)
        return 0;
    if (input && input == kind_of(layer)->index_input && axis != NOWHERE)
        carried = axis;
    // A crop or a concatenation along the axis changes its size.
    if (carried == NO_AXIS || to.size[carried] != from.size[axis])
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
