#include "reference/kind.h"

static double gather_element(const LayerComputation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    double size = (double)layer->inputs[0].size[layer->axis],
           position = broadcast_at(computation, 1, at);
    if (!(position >= -size && position < size))
        return NAN;
    int64_t from[AXIS_COUNT];
    memcpy(from, at, sizeof from);
    from[layer->axis] = (int64_t)(position < 0 ? position + size : position);
    return broadcast_at(computation, 0, from);
}

// Positions from either end.
static void adjust_range(const Layer *layer, int input, DataRange *range)
{
    double size = (double)layer->inputs[0].size[layer->axis];
    if (input == 1)
        *range = (DataRange){.centre = -0.5, .reach = size * (1 - 0x1p-20), .type = TYPE_I32};
}

const KindReference gather_reference = {compute_elements, RESCALE_NOTHING, OUTPUT_MOVED,
                                        .element = gather_element, .adjust_range = adjust_range};
