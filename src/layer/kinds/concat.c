// Joins its inputs along an axis.
#include "layer/kinds/common.h"

static const Field fields[] = {
    AXIS_FIELD,
    {0},
};

static bool shape(Layer *layer, Error *error)
{
    shape_like_input(layer, error);
    for (int i = 1; i < layer->input_count; i++) {
        for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
            int64_t size = layer->inputs[i].size[axis];
            if (axis == layer->axis)
                layer->output.size[axis] += size;
            else if (size != layer->output.size[axis])
                return shape_mismatch("the inputs differ", axis, layer->output.size[axis], size,
                                      error);
        }
    }
    return true;
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    layer->axis = case_axis(layer, params);
    layer->input_count = (int)min_i64(2 + params[CASE_PARAM_COUNTED], LAYER_MAX_INPUTS);
    for (int input = 1; input < layer->input_count; input++) {
        case_add_input(layer, params, input, &layer->inputs[0]);
        int64_t *size = &layer->inputs[input].size[layer->axis];
        if (params[CASE_PARAM_SHUFFLE] && layer->axis < layer->inputs[input].rank)
            *size = random_between(random, 1, *size + 2);
    }
}

const KindInfo concat_kind = {
    .section = "CONCATENATION",
    .kernel_template = "concat/concat_vector.*",
    .least_inputs = 2,
    .most_inputs = LAYER_MAX_INPUTS,
    .fields = fields,
    .shape = shape,
    .flops = flops_none,
    .output_axis = axis_kept,
    .sample = sample,
    .joins_inputs = true,
    .takes_integers = true,
};
