// Only the activation that a layer of any kind can end with.
#include "layer/kinds/common.h"

const KindInfo activation_kind = {
    .section = "ACTIVATION",
    .kernel_template = "activation/activation_vector.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = no_fields,
    .shape = shape_like_input,
    .flops = flops_one_per_output,
    .output_axis = axis_kept,
    .keeps_order = true,
    .only_activates = true,
};
