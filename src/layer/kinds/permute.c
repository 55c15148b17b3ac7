// Puts the axes in another order.
#include "layer/kinds/common.h"

static const Field fields[] = {
    {"order", FORM_AXIS_ORDER, AT(order), .required = true, .variable = "order"},
    {0},
};

static void set_defaults(Layer *layer)
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        layer->order[axis] = axis;
}

static bool shape(Layer *layer, Error *error)
{
    (void)error;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        layer->output.size[axis] = layer->inputs[0].size[layer->order[axis]];
    return true;
}

static int output_axis(const Layer *layer, Axis axis)
{
    for (int to = 0; to < AXIS_COUNT; to++)
        if (layer->order[to] == axis)
            return to;
    return NO_AXIS;
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    (void)params;
    for (int64_t last = layer->inputs[0].rank - 1; last > 0; last--) {
        int64_t other = random_between(random, 0, last);
        Axis axis = layer->order[last];
        layer->order[last] = layer->order[other];
        layer->order[other] = axis;
    }
}

const KindInfo permute_kind = {
    .section = "PERMUTE",
    .kernel_template = "permute/permute_gather.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape,
    .flops = flops_none,
    .output_axis = output_axis,
    .set_defaults = set_defaults,
    .sample = sample,
    .ignores_format = true,
    .takes_integers = true,
};
