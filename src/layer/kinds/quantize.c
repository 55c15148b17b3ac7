// Quantises, dequantises, or moves a tensor from one scale and zero point to another.
#include "layer/kinds/common.h"

static const Field fields[] = {
    DYNAMIC_FIELD,
    {0},
};

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    (void)random;
    layer->dynamic = params[CASE_PARAM_DYNAMIC] && layer->output.type == TYPE_U8;
}

const KindInfo quantize_kind = {
    .section = "QUANTIZE",
    .kernel_template = "quantize/quantize_vector.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape_like_input,
    .flops = flops_one_per_output,
    .output_axis = axis_kept,
    .sample = sample,
    .quantizes = true,
};
