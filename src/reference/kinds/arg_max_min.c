#include "reference/kind.h"

typedef struct {
    double key;
    int64_t position;
} RankedElement;

static int compare_ranked(const void *left, const void *right)
{
    const RankedElement *a = left, *b = right;
    if (!isnan(a->key) != !isnan(b->key))
        return isnan(a->key) ? -1 : 1;
    if (islessgreater(a->key, b->key))
        return a->key < b->key ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static void arg_max_min_part(const LayerComputation *computation, const int64_t *first)
{
    const Layer *layer = computation->layer;
    int64_t count = layer->inputs[0].size[layer->axis], at[AXIS_COUNT];
    memcpy(at, first, sizeof at);
    SCOPED RankedElement *ranking = xcalloc((size_t)count, sizeof *ranking);
    for (int64_t i = 0; i < count; i++) {
        at[layer->axis] = i;
        double value = input_at(computation, 0, at);
        ranking[i] = (RankedElement){layer->mode == MODE_MIN ? value : -value, i};
    }
    qsort(ranking, (size_t)count, sizeof *ranking, compare_ranked);
    for (int64_t i = 0; i < layer->top_k; i++) {
        at[layer->axis] = i;
        computation->output[logical_position(&layer->output, at)] = (float)ranking[i].position;
    }
}

static void compute(const LayerComputation *computation)
{
    compute_parts(computation, BIT(computation->layer->axis), arg_max_min_part);
}

// Few whole numbers, so that there are ties.
static void adjust_range(const Layer *layer, int input, DataRange *range)
{
    if (type_is_integer(range->type))
        return;
    range->reach = fmin((double)layer->inputs[input].size[layer->axis] / 2, 30000);
    range->whole = true;
}

const KindReference arg_max_min_reference = {compute, RESCALE_NOTHING, OUTPUT_POSITIONS,
                                             .adjust_range = adjust_range};
