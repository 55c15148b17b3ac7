#include "reference/kind.h"

static double shuffled_element(const LayerComputation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    Pair block = layer->shuffle.block;
    bool blocks_first = layer->shuffle.blocks_first;
    int64_t area = block.y * block.x, f = at[AXIS_F], y = at[AXIS_Y], x = at[AXIS_X];
    if (layer->shuffle.inverse) {
        int64_t planes = layer->inputs[0].size[AXIS_F];
        int64_t pixel = blocks_first ? f / planes : f % area;
        int64_t from[] = {at[AXIS_B], blocks_first ? f % planes : f / area,
                          y * block.y + pixel / block.x, x * block.x + pixel % block.x};
        return input_at(computation, 0, from);
    }
    int64_t pixel = y % block.y * block.x + x % block.x;
    int64_t from[] = {at[AXIS_B],
                      blocks_first ? pixel * layer->output.size[AXIS_F] + f : f * area + pixel,
                      y / block.y, x / block.x};
    return input_at(computation, 0, from);
}

const KindReference pixel_shuffle_reference = {compute_elements, RESCALE_INPUTS, OUTPUT_MOVED,
                                               .element = shuffled_element};
