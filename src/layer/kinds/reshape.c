// The same elements, in logical order, in another shape.
#include "layer/kinds/common.h"

static const Field fields[] = {
    {"shape", FORM_SHAPE, AT(output), .required = true, .of_tensor = true},
    {0},
};

// The field has set it.
static bool shape(Layer *layer, Error *error)
{
    (void)layer, (void)error;
    return true;
}

static bool check(const Layer *layer, Error *error)
{
    int64_t output = tensor_count(&layer->output), input = tensor_count(&layer->inputs[0]);
    return output == input ||
           error_set(error, ERROR_INPUT,
                     "the shape has %" PRId64 " elements, but the input has %" PRId64, output,
                     input);
}

// Each prime factor of the input's count goes to one of the output's axes.
static void sample(Layer *layer, const int64_t *params, Random *random)
{
    (void)params;
    Tensor *output = &layer->output;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        output->size[axis] = 1;
    int64_t rest = tensor_count(&layer->inputs[0]);
    for (int64_t factor = 2; rest > 1; factor++)
        for (; rest % factor == 0; rest /= factor)
            output->size[random_between(random, 0, output->rank - 1)] *= factor;
}

const KindInfo reshape_kind = {
    .section = "RESHAPE",
    .kernel_template = "reshape/reshape_gather.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape,
    .flops = flops_none,
    .output_axis = axis_kept_if_batch,
    .check = check,
    .sample = sample,
    .output_rank = OUTPUT_RANK_STATED,
    .keeps_order = true,
    .ignores_format = true,
    .takes_integers = true,
};
