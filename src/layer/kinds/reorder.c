// Copies a tensor into another type, layout or padding.
#include "layer/kinds/common.h"

const KindInfo reorder_kind = {
    .section = "REORDER",
    .kernel_template = "reorder/reorder_vector.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = no_fields,
    .shape = shape_like_input,
    .flops = flops_none,
    .output_axis = axis_kept,
    .ignores_format = true,
    .converts_layout = true,
    .takes_integers = true,
};
