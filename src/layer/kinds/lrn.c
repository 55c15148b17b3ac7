// Local response normalisation: `across` features, or in a square `within` each.
#include "layer/kinds/common.h"

static const Field fields[] = {
    MODE_FIELD,
    {"size", FORM_INTEGER, AT(lrn.size), .variable = "lrn.size"},
    {"alpha", FORM_REAL, AT(lrn.alpha), .variable = "lrn.alpha"},
    {"beta", FORM_REAL, AT(lrn.beta), .variable = "lrn.beta"},
    {"offset", FORM_REAL, AT(lrn.offset), .variable = "lrn.offset"},
    {0},
};

static void set_defaults(Layer *layer)
{
    layer->lrn = (__typeof__(layer->lrn)){.size = 5, .alpha = 1e-4F, .beta = 0.75F, .offset = 1};
}

static bool shape(Layer *layer, Error *error)
{
    return shape_check_range("size", layer->lrn.size, 1, error) && shape_like_input(layer, error);
}

static double flops(const Layer *layer)
{
    double size = (double)layer->lrn.size;
    return 2 * flops_one_per_output(layer) * (layer->mode == MODE_WITHIN ? size * size : size);
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    (void)random;
    if (params[CASE_PARAM_SHUFFLE] % 2)
        layer->lrn = (__typeof__(layer->lrn)){.alpha = 0.02F, .beta = 0.6F, .offset = 2};
    layer->lrn.size = 1 + params[CASE_PARAM_COUNTED];
}

const KindInfo lrn_kind = {
    .section = "LRN",
    .kernel_template = "lrn/lrn_vector.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape,
    .flops = flops,
    .output_axis = axis_kept_if_batch,
    MODES(MODE_ACROSS, MODE_WITHIN),
    .set_defaults = set_defaults,
    .sample = sample,
};
