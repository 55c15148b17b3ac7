// Fully connected: each output feature is a weighted sum of all of a sample's elements.
#include "layer/kinds/common.h"

static const Field fields[] = {
    OUTPUT_FEATURES_FIELD, EPILOGUE_FIELDS, QUANTIZED_FIELDS, DYNAMIC_FIELD, {0},
};

static bool shape(Layer *layer, Error *error)
{
    (void)error;
    layer->output.size[AXIS_B] = layer->inputs[0].size[AXIS_B];
    layer->output.size[AXIS_Y] = layer->output.size[AXIS_X] = 1;
    return true;
}

static void weights_shape(const Layer *layer, int64_t sizes[4])
{
    sizes[0] = layer->output.size[AXIS_F];
    for (Axis axis = AXIS_F; axis < AXIS_COUNT; axis++)
        sizes[axis] = layer->inputs[0].size[axis];
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    (void)random;
    case_set_weights(layer, params);
    case_set_quantized(layer, params);
}

// The tensors are the whole key.
static bool append_openvino_key(const Layer *layer, Text *key)
{
    (void)layer, (void)key;
    return true;
}

const KindInfo fc_kind = {
    .section = "FULLY_CONNECTED",
    .kernel_template = "templates/fc.*.in",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape,
    .flops = flops_of_weights,
    .output_axis = axis_kept_if_batch,
    .weights_shape = weights_shape,
    .sample = sample,
    .append_openvino_key = append_openvino_key,
    .output_rank = OUTPUT_RANK_2,
    .matrix_sized = true,
};
