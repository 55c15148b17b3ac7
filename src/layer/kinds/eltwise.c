// Arithmetic on two inputs, element by element. Each is read with a stride, and broadcast.
#include "layer/kinds/common.h"

static const Field fields[] = {
    {"stride", FORM_PAIR, AT(window.stride)},
    MODE_FIELD,
    {"stride2", FORM_PAIR, AT(stride2)},
    {0},
};

const char *eltwise_formula_text(LayerMode mode)
{
    static const char *const texts[MODE_COUNT] = {
        [MODE_SUM] = "in+in2", [MODE_SUB] = "in-in2",      [MODE_PROD] = "in*in2",
        [MODE_DIV] = "in/in2", [MODE_MAX] = "max(in,in2)", [MODE_MIN] = "min(in,in2)",
    };
    return texts[mode];
}

static int64_t strided_size(const Layer *layer, int input, Axis axis)
{
    Pair stride = input ? layer->stride2 : layer->window.stride;
    return ceil_div(layer->inputs[input].size[axis], pair_along(stride, axis));
}

bool eltwise_shape(Layer *layer, Error *error)
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        int64_t first = strided_size(layer, 0, axis), second = strided_size(layer, 1, axis);
        if (first != second && first != 1 && second != 1)
            return shape_mismatch("the inputs can't be broadcast", axis, first, second, error);
        layer->output.size[axis] = max_i64(first, second);
    }
    return true;
}

bool eltwise_needs_feature(const Layer *layer, Feature feature, Text *why)
{
    for (int i = 0; i < layer->input_count && feature == FEATURE_BROADCAST; i++)
        for (Axis axis = 0; axis < AXIS_COUNT; axis++)
            if (required_because(strided_size(layer, i, axis) < layer->output.size[axis], why,
                                 "an input is repeated along %s", axis_names.names[axis]))
                return true;
    return false;
}

void eltwise_sample_broadcast(Layer *layer, const int64_t *params, Random *random)
{
    (void)random;
    case_add_input(layer, params, 1, &layer->inputs[0]);
    for (int bit = 0; bit < 2 * AXIS_COUNT; bit++)
        if (params[CASE_PARAM_BROADCAST] & BIT(bit))
            layer->inputs[bit < AXIS_COUNT].size[bit % AXIS_COUNT] = 1;
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    eltwise_sample_broadcast(layer, params, random);
    layer->window.stride = case_sizes(params, CASE_PARAM_STRIDE);
    layer->stride2 = case_sizes(params, CASE_PARAM_STRIDE2);
    case_spread(&layer->inputs[0], layer->window.stride);
    case_spread(&layer->inputs[1], layer->stride2);
}

const KindInfo eltwise_kind = {
    .section = "ELTWISE",
    .kernel_template = "eltwise/eltwise_vector.*",
    .least_inputs = 2,
    .most_inputs = 2,
    .fields = fields,
    .shape = eltwise_shape,
    .flops = flops_one_per_output,
    .output_axis = axis_kept,
    MODES(MODE_SUM, MODE_SUB, MODE_PROD, MODE_DIV, MODE_MAX, MODE_MIN),
    .needs_feature = eltwise_needs_feature,
    .sample = sample,
    .broadcasts = true,
};
