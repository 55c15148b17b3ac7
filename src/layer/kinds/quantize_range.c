// The scale and the zero point with which a u8 covers all of the input's values, and zero.
#include "layer/kinds/common.h"

static bool shape(Layer *layer, Error *error)
{
    Tensor *output = &layer->output;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        output->size[axis] = axis == AXIS_F ? RANGE_VALUES : 1;
    return output->type == TYPE_F32 ||
           error_set(error, ERROR_INPUT, "quantize_range needs out_type=f32");
}

static double flops(const Layer *layer)
{
    return 2 * (double)tensor_count(&layer->inputs[0]);
}

static int output_axis(const Layer *layer, Axis axis)
{
    (void)layer, (void)axis;
    return NO_AXIS;
}

const KindInfo quantize_range_kind = {
    .section = "QUANTIZE_RANGE",
    .kernel_template = "quantize/quantize_range_team.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = no_fields,
    .shape = shape,
    .flops = flops,
    .output_axis = output_axis,
    .output_rank = OUTPUT_RANK_2,
};
