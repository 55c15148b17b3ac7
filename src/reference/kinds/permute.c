#include "reference/kind.h"

static double permute_element(const LayerComputation *computation, const int64_t *at)
{
    int64_t from[AXIS_COUNT] = {0};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        from[computation->layer->order[axis]] = at[axis];
    return input_at(computation, 0, from);
}

const KindReference permute_reference = {compute_elements, RESCALE_INPUTS, OUTPUT_MOVED,
                                         .element = permute_element};
