// Running sums along an axis.
#include "layer/kinds/common.h"

static const Field fields[] = {
    AXIS_FIELD,
    {"exclusive", FORM_FLAG, AT(cumsum.exclusive), .variable = "cumsum.exclusive"},
    {"reverse", FORM_FLAG, AT(cumsum.reverse), .variable = "cumsum.reverse"},
    {0},
};

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    (void)random;
    layer->axis = case_axis(layer, params);
    layer->cumsum.exclusive = params[CASE_PARAM_SHUFFLE] & 1;
    layer->cumsum.reverse = params[CASE_PARAM_SHUFFLE] & 2;
}

const KindInfo cumsum_kind = {
    .section = "CUM_SUM",
    .kernel_template = "cumsum/cumsum_team.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape_like_input,
    .flops = flops_one_per_output,
    .output_axis = axis_kept_if_other,
    .sample = sample,
    .takes_integers = true,
};
