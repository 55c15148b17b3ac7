// Softmax over a set of axes, or with `log`, its logarithm.
#include "layer/kinds/common.h"

static const Field fields[] = {
    MODE_FIELD,
    {"axis", FORM_AXIS_SET, AT(axes)},
    {0},
};

static double flops(const Layer *layer)
{
    return 4 * flops_one_per_output(layer);
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    (void)random;
    uint32_t axes = (uint32_t)(params[CASE_PARAM_AXES] % BIT(layer->inputs[0].rank));
    if (axes)
        layer->axes = axes;
}

const KindInfo softmax_kind = {
    .section = "SOFT_MAX",
    .kernel_template = "softmax/softmax_team.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape_like_input,
    .flops = flops,
    .output_axis = axis_kept_if_not_summed,
    MODES(MODE_NONE, MODE_LOG),
    .sample = sample,
};
