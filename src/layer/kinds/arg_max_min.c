// The positions of the top_k largest or smallest elements along an axis, in that order.
#include "layer/kinds/common.h"

static const Field fields[] = {
    MODE_FIELD,
    AXIS_FIELD,
    {"top_k", FORM_INTEGER, AT(top_k), .variable = "top_k"},
    {0},
};

static void set_defaults(Layer *layer)
{
    layer->top_k = 1;
}

static bool shape(Layer *layer, Error *error)
{
    static const int64_t exact_up_to[] = {[TYPE_F32] = LARGEST_EXACT_INTEGER,
                                          [TYPE_I32] = LARGEST_EXACT_INTEGER,
                                          [TYPE_F16] = 2048,
                                          [TYPE_I8] = INT8_MAX,
                                          [TYPE_U8] = UINT8_MAX};
    int64_t positions = layer->inputs[0].size[layer->axis];
    if (layer->top_k < 1 || layer->top_k > positions)
        return error_set(error, ERROR_INPUT,
                         "top_k is %" PRId64 ", but the axis has %" PRId64 " positions",
                         layer->top_k, positions);
    if (positions - 1 > exact_up_to[layer->output.type])
        return error_set(error, ERROR_INPUT,
                         "%s can't hold %" PRId64 " positions exactly; widen out_type",
                         type_names.names[layer->output.type], positions);
    shape_like_input(layer, error);
    layer->output.size[layer->axis] = layer->top_k;
    return true;
}

static double flops(const Layer *layer)
{
    return (double)tensor_count(&layer->inputs[0]);
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    (void)random;
    layer->axis = case_axis(layer, params);
    layer->top_k = min_i64(1 + params[CASE_PARAM_COUNTED], layer->inputs[0].size[layer->axis]);
}

const KindInfo arg_max_min_kind = {
    .section = "ARG_MAX_MIN",
    .kernel_template = "arg_max_min/arg_max_min_team.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape,
    .flops = flops,
    .output_axis = axis_kept_if_other,
    MODES(MODE_MAX, MODE_MIN),
    .set_defaults = set_defaults,
    .sample = sample,
    .takes_integers = true,
};
