#include "reference/kind.h"

static void softmax_part(const LayerComputation *computation, const int64_t *at)
{
    const Tensor *tensor = &computation->layer->inputs[0];
    Tensor part = *tensor;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (!(computation->layer->axes & BIT(axis)))
            part.size[axis] = 1;
    const float *input = computation->operands->inputs[0] + logical_position(tensor, at);
    float *output = computation->output + logical_position(tensor, at);
    int64_t count = tensor_count(&part), within[AXIS_COUNT] = {0};
    double largest = -INFINITY, sum = 0;
    for (int64_t i = 0; i < count; i++, logical_advance(&part, within))
        largest = fmax(largest, input[logical_position(tensor, within)]);
    for (int64_t i = 0; i < count; i++, logical_advance(&part, within))
        sum += exp(input[logical_position(tensor, within)] - largest);
    for (int64_t i = 0; i < count; i++, logical_advance(&part, within)) {
        int64_t position = logical_position(tensor, within);
        double below = input[position] - largest;
        output[position] =
            (float)(computation->layer->mode == MODE_LOG ? below - log(sum) : exp(below) / sum);
    }
}

static void compute(const LayerComputation *computation)
{
    compute_parts(computation, computation->layer->axes, softmax_part);
}

// So that exp overflows unless the largest is subtracted first.
static void adjust_range(const Layer *layer, int input, DataRange *range)
{
    (void)layer, (void)input;
    if (!type_is_integer(range->type))
        *range = (DataRange){.centre = 96, .reach = 3, .type = range->type};
}

const KindReference softmax_reference = {compute, RESCALE_NOTHING, OUTPUT_COMPUTED,
                                         .adjust_range = adjust_range};
