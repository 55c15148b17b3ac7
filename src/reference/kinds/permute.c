#include "reference/kind.h"

static double permute_element(const Computation *computation, const int64_t *at)
{
    int64_t from[AXIS_COUNT] = {0};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        from[computation->layer->order[axis]] = at[axis];
    return input_at(computation, 0, from);
}

static void compute(const Computation *computation)
{
    compute_elements(computation, permute_element);
}

const KindReference permute_reference = {compute, RESCALE_INPUTS};
