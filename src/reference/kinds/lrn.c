#include "base/number.h"
#include "reference/kind.h"

static double lrn_element(const LayerComputation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    int64_t first[AXIS_COUNT], last[AXIS_COUNT];
    double window = 1, squares = 0;
    for (Axis axis = AXIS_F; axis < AXIS_COUNT; axis++) {
        int64_t size = (axis == AXIS_F) == (layer->mode == MODE_ACROSS) ? layer->lrn.size : 1;
        first[axis] = max_i64(at[axis] - (size - 1) / 2, 0);
        last[axis] = min_i64(at[axis] + size / 2, layer->inputs[0].size[axis] - 1);
        window *= (double)size;
    }
    for (int64_t f = first[AXIS_F]; f <= last[AXIS_F]; f++) {
        for (int64_t y = first[AXIS_Y]; y <= last[AXIS_Y]; y++) {
            for (int64_t x = first[AXIS_X]; x <= last[AXIS_X]; x++) {
                double value = input_at(computation, 0, (int64_t[]){at[AXIS_B], f, y, x});
                squares += value * value;
            }
        }
    }
    double base = layer->lrn.offset + layer->lrn.alpha / window * squares;
    return input_at(computation, 0, at) / pow(base, layer->lrn.beta);
}

// Large enough for the squares to matter.
static void adjust_range(const Layer *layer, int input, DataRange *range)
{
    (void)input;
    if (!type_is_integer(range->type) && layer->lrn.alpha > 0)
        range->reach = fmin(2 / sqrtf(layer->lrn.alpha), 200);
}

const KindReference lrn_reference = {
    compute_elements,
    RESCALE_INPUTS,
    OUTPUT_COMPUTED,
    .element = lrn_element,
    .adjust_range = adjust_range,
};
