#include "reference/kind.h"

static void cumsum_part(const LayerComputation *computation, const int64_t *first)
{
    const Layer *layer = computation->layer;
    int64_t count = layer->output.size[layer->axis], at[AXIS_COUNT];
    memcpy(at, first, sizeof at);
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        at[layer->axis] = layer->cumsum.reverse ? count - 1 - i : i;
        double next = sum + input_at(computation, 0, at);
        computation->output[logical_position(&layer->output, at)] =
            (float)(layer->cumsum.exclusive ? sum : next);
        sum = next;
    }
}

static void compute(const LayerComputation *computation)
{
    compute_parts(computation, BIT(computation->layer->axis), cumsum_part);
}

const KindReference cumsum_reference = {compute, RESCALE_NOTHING, OUTPUT_COMPUTED};
