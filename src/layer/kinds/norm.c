// Layer, RMS, group, instance and L2 normalisation: norm(in + in4) × in2 + in3, over a set of axes.
#include "layer/kinds/common.h"

static const Field fields[] = {
    MODE_FIELD,
    {"axis", FORM_AXIS_SET, AT(axes)},
    {"groups", FORM_INTEGER, AT(groups)},
    {"epsilon", FORM_REAL, AT(epsilon), .variable = "norm.epsilon"},
    {0},
};

static void set_defaults(Layer *layer)
{
    layer->epsilon = 1e-5F;
}

static bool shape(Layer *layer, Error *error)
{
    const int64_t *size = layer->inputs[0].size;
    if (layer->epsilon < 0)
        return error_set(error, ERROR_INPUT, "epsilon is %g, but can't be negative",
                         layer->epsilon);
    if (layer->groups > 1 && !(layer->axes & BIT(AXIS_F)))
        return error_set(error, ERROR_INPUT, "groups needs f among the axes, as in axis=fyx");
    if (size[AXIS_F] % layer->groups)
        return error_set(error, ERROR_INPUT, "%" PRId64 " groups don't divide %" PRId64 " features",
                         layer->groups, size[AXIS_F]);
    for (int i = 1; i < layer->input_count; i++) {
        for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
            int64_t own = layer->inputs[i].size[axis];
            if (own != 1 && own != size[axis])
                return shape_mismatch("a further input can't be broadcast to the first", axis, own,
                                      size[axis], error);
        }
    }
    return shape_like_input(layer, error);
}

static double flops(const Layer *layer)
{
    return ((layer->mode == MODE_LAYER ? 4 : 2) + layer->input_count) * flops_one_per_output(layer);
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    static const uint32_t usual[] = {BIT(AXIS_X), BIT(AXIS_F), BIT(AXIS_Y) | BIT(AXIS_X),
                                     BIT(AXIS_F) | BIT(AXIS_Y) | BIT(AXIS_X)};
    Tensor *input = &layer->inputs[0];
    int64_t shuffle = params[CASE_PARAM_SHUFFLE];
    uint32_t axes =
        params[CASE_PARAM_AXES] ? (uint32_t)params[CASE_PARAM_AXES] : usual[shuffle % 4];
    if (axes % BIT(input->rank))
        layer->axes = axes % BIT(input->rank);
    if (params[CASE_PARAM_GROUPS]) {
        layer->axes |= BIT(AXIS_F);
        layer->groups = (1 + params[CASE_PARAM_GROUPS]) * (shuffle % 5 == 1 ? 8 : 1);
        int64_t each = ceil_div(input->size[AXIS_F], layer->groups);
        input->size[AXIS_F] = layer->groups * (shuffle % 2 ? INT64_C(2) << shuffle % 3 : each);
    }
    if (shuffle % 7 > 3)
        layer->epsilon = 0.25F;
    layer->input_count = 1 + (int)((params[CASE_PARAM_COUNTED] + shuffle / 4) % 4);
    for (int i = 1; i < layer->input_count; i++) {
        sample_broadcast_input(layer, params, i, random);
        if (shuffle % 3 == 1)
            layer->inputs[i].type = TYPE_F32;
    }
}

const KindInfo norm_kind = {
    .section = "NORM",
    .kernel_template = "norm/norm_team.*",
    .least_inputs = 1,
    .most_inputs = 4,
    .fields = fields,
    .shape = shape,
    .flops = flops,
    .output_axis = axis_kept_if_not_summed,
    MODES(MODE_LAYER, MODE_RMS, MODE_L2),
    .set_defaults = set_defaults,
    .needs_feature = needs_broadcast,
    .sample = sample,
    .mixes_types = true,
    .joins_inputs = true,
};
