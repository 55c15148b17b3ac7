#include "reference/kind.h"

double eltwise_operand(const LayerComputation *computation, int input, Pair stride,
                       const int64_t *at)
{
    int64_t steps[] = {1, 1, stride.y, stride.x}, from[AXIS_COUNT];
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool broadcast = computation->layer->inputs[input].size[axis] <= steps[axis];
        from[axis] = broadcast ? 0 : at[axis] * steps[axis];
    }
    return input_at(computation, input, from);
}

static double eltwise_element(const LayerComputation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    double a = eltwise_operand(computation, 0, layer->window.stride, at);
    double b = eltwise_operand(computation, 1, layer->stride2, at);
    switch (layer->mode) {
    case MODE_SUB:
        return a - b;
    case MODE_PROD:
        return a * b;
    case MODE_DIV:
        return a / b;
    case MODE_MAX:
        return larger(a, b);
    case MODE_MIN:
        return -larger(-a, -b);
    case MODE_SUM:
        return a + b;
    default: // a mode without a reference: nothing equals this
        return NAN;
    }
}

static void adjust_range(const Layer *layer, int input, DataRange *range)
{
    range->divisor = layer->mode == MODE_DIV && input > 0;
}

static bool neutral_operand(const Layer *layer, double *value)
{
    *value = layer->mode == MODE_PROD || layer->mode == MODE_DIV;
    return layer->mode != MODE_MAX && layer->mode != MODE_MIN;
}

const KindReference eltwise_reference = {
    compute_elements,
    RESCALE_INPUTS,
    OUTPUT_COMPUTED,
    .element = eltwise_element,
    .adjust_range = adjust_range,
    .neutral_operand = neutral_operand,
};
