// The sum or the product of two quantised tensors, broadcast as in an eltwise.
#include "layer/kinds/common.h"

static const Field fields[] = {
    MODE_FIELD,
    {0},
};

const KindInfo quantize_eltwise_kind = {
    .section = "QUANTIZE_ELTWISE",
    .kernel_template = "quantize/quantize_vector.*",
    .least_inputs = 2,
    .most_inputs = 2,
    .fields = fields,
    .shape = eltwise_shape,
    .flops = flops_one_per_output,
    .output_axis = axis_kept,
    MODES(MODE_SUM, MODE_PROD),
    .needs_feature = eltwise_needs_feature,
    .sample = eltwise_sample_broadcast,
    .broadcasts = true,
    .quantizes = true,
};
