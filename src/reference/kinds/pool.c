#include "reference/kind.h"

static double pool_element(const LayerComputation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    const Window *window = &layer->window;
    int64_t rows = layer->inputs[0].size[AXIS_Y], columns = layer->inputs[0].size[AXIS_X];
    int64_t inside = 0, inside_pad = 0;
    double sum = 0, largest = -INFINITY;
    for (int64_t row = 0; row < window->size.y; row++) {
        int64_t y = at[AXIS_Y] * window->stride.y + row * window->dilation.y - window->pad_before.y;
        for (int64_t column = 0; column < window->size.x; column++) {
            int64_t x =
                at[AXIS_X] * window->stride.x + column * window->dilation.x - window->pad_before.x;
            inside_pad += y < rows + window->pad_after.y && x < columns + window->pad_after.x;
            if (y < 0 || y >= rows || x < 0 || x >= columns)
                continue;
            double value = input_at(computation, 0, (int64_t[]){at[AXIS_B], at[AXIS_F], y, x});
            inside++;
            sum += value;
            largest = larger(value, largest);
        }
    }
    if (inside == 0)
        return 0;
    if (layer->mode == MODE_MAX)
        return largest;
    return sum / (double)(layer->mode == MODE_AVG ? inside : inside_pad);
}

const KindReference pool_reference = {compute_elements, RESCALE_INPUTS, OUTPUT_COMPUTED,
                                      .element = pool_element};
