// A convolution whose result is added to, or multiplied by, a second input.
#include "layer/kinds/common.h"

static const Field fields[] = {
    CONVOLUTION_FIELDS,
    MODE_FIELD,
    {"stride2", FORM_PAIR, AT(stride2)},
    {"in_place", FORM_FLAG, AT(in_place)},
    EPILOGUE_FIELDS,
    QUANTIZED_FIELDS,
    {0},
};

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    conv_sample(layer, params, random);
    // The second input follows the output, once that has its shape.
    if (!layer_complete(layer, IGNORE_ERROR))
        return;
    layer->in_place = params[CASE_PARAM_IN_PLACE];
    if (layer->in_place) {
        layer->inputs[1] = layer->output;
        return;
    }
    case_add_input(layer, params, 1, &layer->output);
    layer->stride2 = case_sizes(params, CASE_PARAM_STRIDE2);
    case_spread(&layer->inputs[1], layer->stride2);
}

const KindInfo conv_eltwise_kind = {
    .section = "FUSED_CONV_ELTWISE",
    .kernel_template = "templates/conv.*.in",
    .least_inputs = 2,
    .most_inputs = 2,
    .fields = fields,
    .shape = shape_windowed,
    .flops = flops_of_weights,
    .output_axis = axis_kept_if_batch,
    MODES(MODE_SUM, MODE_PROD),
    .check = conv_check,
    .weights_shape = conv_weights_shape,
    .add_variants = conv_add_variants,
    .sample = sample,
    .residual_input = 1,
    .windowed = true,
};
