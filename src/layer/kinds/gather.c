// Takes entries along an axis, at the positions that the second input holds. Along the other axes
// the two are broadcast, so one position may take a whole row, as in an embedding.
#include "layer/kinds/common.h"

static const Field fields[] = {
    AXIS_FIELD,
    {0},
};

static bool shape(Layer *layer, Error *error)
{
    const int64_t *data = layer->inputs[0].size, *positions = layer->inputs[1].size;
    if (data[layer->axis] > LARGEST_EXACT_INTEGER)
        return error_set(error, ERROR_INPUT,
                         "the axis has %" PRId64 " entries, and the limit is %d", data[layer->axis],
                         LARGEST_EXACT_INTEGER);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool along = axis == layer->axis;
        if (!along && data[axis] != positions[axis] && data[axis] != 1 && positions[axis] != 1)
            return shape_mismatch("the inputs can't be broadcast", axis, data[axis],
                                  positions[axis], error);
        layer->output.size[axis] = along ? positions[axis] : max_i64(data[axis], positions[axis]);
    }
    return true;
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    layer->axis = case_axis(layer, params);
    case_add_input(layer, params, 1, &layer->inputs[0]);
    Tensor *data = &layer->inputs[0], *positions = &layer->inputs[1];
    positions->type = TYPE_I32;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        if (axis == layer->axis && axis < positions->rank)
            positions->size[axis] = random_between(random, 1, data->size[axis] + 4);
        else if (params[CASE_PARAM_SHUFFLE] % 2 || params[CASE_PARAM_BROADCAST] & BIT(axis))
            positions->size[axis] = 1;
        else if (params[CASE_PARAM_BROADCAST] & BIT(AXIS_COUNT + axis))
            data->size[axis] = 1;
    }
}

const KindInfo gather_kind = {
    .section = "GATHER",
    .kernel_template = "gather/gather_vector.*",
    .least_inputs = 2,
    .most_inputs = 2,
    .fields = fields,
    .shape = shape,
    .flops = flops_none,
    .output_axis = axis_kept_if_other,
    .sample = sample,
    .index_input = 1,
    .takes_integers = true,
    .joins_inputs = true,
};
