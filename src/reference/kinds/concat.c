#include "reference/kind.h"

static double concat_element(const LayerComputation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    int64_t from[AXIS_COUNT];
    memcpy(from, at, sizeof from);
    int input = 0;
    while (from[layer->axis] >= layer->inputs[input].size[layer->axis])
        from[layer->axis] -= layer->inputs[input++].size[layer->axis];
    return input_at(computation, input, from);
}

const KindReference concat_reference = {compute_elements, RESCALE_INPUTS, OUTPUT_MOVED,
                                        .element = concat_element};
