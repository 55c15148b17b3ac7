#include "reference/kind.h"

static double resize_element(const LayerComputation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    double y = layer_resize_source(layer, AXIS_Y, at[AXIS_Y]);
    double x = layer_resize_source(layer, AXIS_X, at[AXIS_X]), sum = -0.0;
    if (layer->mode == MODE_NEAREST) {
        y = resize_round(layer->resize.rounding, y);
        x = resize_round(layer->resize.rounding, x);
    }
    for (int64_t row = (int64_t)y; row <= (int64_t)ceil(y); row++)
        for (int64_t column = (int64_t)x; column <= (int64_t)ceil(x); column++)
            sum += (1 - fabs(y - (double)row)) * (1 - fabs(x - (double)column)) *
                   input_at(computation, 0, (int64_t[]){at[AXIS_B], at[AXIS_F], row, column});
    return sum;
}

const KindReference resize_reference = {compute_elements, RESCALE_INPUTS, OUTPUT_COMPUTED,
                                        .element = resize_element};
