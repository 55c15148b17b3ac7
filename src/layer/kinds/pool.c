// The largest or the mean of each window. `avg` counts the elements inside the input, and
// `avg_padded` also those inside its `pad`.
#include "layer/kinds/common.h"

static const Field fields[] = {
    WINDOW_FIELDS,
    {"ceil", FORM_FLAG, AT(ceil_mode)},
    MODE_FIELD,
    {0},
};

static double flops(const Layer *layer)
{
    return flops_one_per_output(layer) * (double)layer->window.size.y *
           (double)layer->window.size.x;
}

static int output_axis(const Layer *layer, Axis axis)
{
    bool pools =
        pair_along(layer->window.size, axis) != 1 || pair_along(layer->window.stride, axis) != 1;
    return pools ? NO_AXIS : (int)axis;
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    (void)random;
    layer->ceil_mode = params[CASE_PARAM_CEIL];
    case_set_window(layer, params);
}

const KindInfo pool_kind = {
    .section = "POOLING",
    .kernel_template = "pool/pool_vector.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape_windowed,
    .flops = flops,
    .output_axis = output_axis,
    MODES(MODE_MAX, MODE_AVG, MODE_AVG_PADDED),
    .sample = sample,
    .windowed = true,
};
