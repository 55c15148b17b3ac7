#include "base/alloc.h"
#include "base/number.h"
#include "reference/kind.h"

#include <float.h>

#include "reference/vectorize.h"

// The rows of the keys or of the values that a query's head reads.
static const float *head_of(const LayerComputation *computation, int input, const int64_t *at)
{
    const Tensor *tensor = &computation->layer->inputs[input];
    int64_t group = computation->layer->output.size[AXIS_F] / tensor->size[AXIS_F];
    int64_t first[AXIS_COUNT] = {at[AXIS_B] % tensor->size[AXIS_B], at[AXIS_F] / group};
    return computation->operands->inputs[input] + logical_position(tensor, first);
}

static double masked(const LayerComputation *computation, const int64_t *at, int64_t key,
                     double score)
{
    const Layer *layer = computation->layer;
    if (layer->input_count > ATTENTION_MASK) {
        const int64_t *size = layer->inputs[ATTENTION_MASK].size;
        int64_t from[] = {at[AXIS_B] % size[AXIS_B], at[AXIS_F] % size[AXIS_F],
                          at[AXIS_Y] % size[AXIS_Y], key % size[AXIS_X]};
        double mask = input_at(computation, ATTENTION_MASK, from);
        // As a float, so that a huge mask swallows the score as it does in a model.
        if (layer->attention.mask == MASK_ADD)
            score = (float)(score + mask);
        else if ((mask != 0) == (layer->attention.mask == MASK_DROP))
            score = -INFINITY;
    }
    if (score <= -FLT_MAX && layer->attention.empty == EMPTY_MEAN)
        return -FLT_MAX;
    return score <= -FLT_MAX && layer->attention.empty == EMPTY_ZERO_IF_LOWEST ? -INFINITY : score;
}

ALSO_FOR("avx512f", "avx2")
static double product_of(const float *query, const float *key, int64_t depth)
{
    enum { SUMS = 8 };
    double sums[SUMS] = {0}, sum = 0;
    int64_t i = 0;
    for (; i + SUMS <= depth; i += SUMS)
        for (int lane = 0; lane < SUMS; lane++)
            sums[lane] += (double)query[i + lane] * key[i + lane];
    for (; i < depth; i++)
        sum += (double)query[i] * key[i];
    for (int lane = 0; lane < SUMS; lane++)
        sum += sums[lane];
    return sum;
}

ALSO_FOR("avx512f", "avx2")
static void add_weighted(double *sums, double weight, const float *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        sums[i] += weight * values[i];
}

static void attend(const LayerComputation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    int64_t depth = layer->inputs[0].size[AXIS_X], width = layer->output.size[AXIS_X];
    int64_t seen = layer->inputs[ATTENTION_KEYS].size[AXIS_Y];
    if (layer->attention.causal)
        seen = min_i64(seen, at[AXIS_Y] + layer->attention.past + 1);
    const float *query = computation->operands->inputs[0] + logical_position(layer->inputs, at);
    const float *keys = head_of(computation, ATTENTION_KEYS, at);
    const float *values = head_of(computation, ATTENTION_VALUES, at);
    SCOPED double *scores = xcalloc((size_t)(seen + width), sizeof *scores);
    double *sums = scores + seen, largest = -FLT_MAX, total = 0, cap = layer->attention.softcap;
    for (int64_t key = 0; key < seen; key++) {
        double score = layer->attention.scale * product_of(query, keys + key * depth, depth);
        scores[key] = masked(computation, at, key, cap != 0 ? cap * tanh(score / cap) : score);
        largest = larger(largest, scores[key]);
    }
    for (int64_t key = 0; key < seen; key++) {
        double weight = exp(scores[key] - largest);
        add_weighted(sums, weight, values + key * width, width);
        total += weight;
    }
    float *output = computation->output + logical_position(&layer->output, at);
    for (int64_t i = 0; i < width; i++)
        output[i] =
            total == 0 && layer->attention.empty != EMPTY_NAN ? 0 : (float)(sums[i] / total);
}

static void compute(const LayerComputation *computation)
{
    compute_parts(computation, BIT(AXIS_X), attend);
}

// The scores have an RMS of about 1.5, so that every key counts and no two count alike.
static void adjust_range(const Layer *layer, int input, DataRange *range)
{
    double gain = fabsf(layer->attention.scale) * sqrt((double)layer->inputs[0].size[AXIS_X]);
    if (input <= ATTENTION_KEYS && !type_is_integer(range->type))
        range->reach = fmin(sqrt(4.5 / gain), 100);
    if (input == ATTENTION_MASK)
        range->reach = 2;
}

// A quarter of the keys are hidden, and so are all for some queries, unless that gives NaN.
static void adjust_values(const Layer *layer, int input, float *values)
{
    if (input != ATTENTION_MASK)
        return;
    const Tensor *mask = &layer->inputs[ATTENTION_MASK];
    MaskUse use = layer->attention.mask;
    for (int64_t i = 0, count = tensor_count(mask); i < count; i++) {
        int64_t row = i / mask->size[AXIS_X], key = i % mask->size[AXIS_X];
        bool hidden = values[i] < -1 || row % 5 == 3;
        if (key == 0 && (layer->attention.empty == EMPTY_NAN || row == 0))
            hidden = false;
        if (use != MASK_ADD)
            values[i] = hidden == (use == MASK_DROP);
        else if (hidden)
            values[i] = row % 2 ? -INFINITY : -FLT_MAX;
        else if (row % 3 == 1) // exp overflows unless the largest score is subtracted
            values[i] += 90;
    }
}

const KindReference attention_reference = {
    compute,
    RESCALE_NOTHING,
    OUTPUT_COMPUTED,
    .adjust_range = adjust_range,
    .adjust_values = adjust_values,
};
