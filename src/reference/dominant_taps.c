#include "reference/dominant_taps.h"

#include "base/alloc.h"
#include "base/number.h"

#include <math.h>

// A filter along its rows or its columns.
typedef struct {
    int64_t taps, inputs, outputs, stride, dilation, pad;
    bool transposed;
} FilterAxis;

// An fc counts as a 1x1 convolution of its flattened input.
static FilterAxis filter_axis(const Layer *layer, Axis axis)
{
    const Window *window = &layer->window;
    if (!layer_is_convolution(layer))
        return (FilterAxis){1, 1, 1, 1, 1};
    return (FilterAxis){pair_along(window->size, axis),
                        layer->inputs[0].size[axis],
                        layer->output.size[axis],
                        pair_along(window->stride, axis),
                        pair_along(window->dilation, axis),
                        pair_along(window->pad_before, axis),
                        layer->transposed};
}

static bool meets_input(const FilterAxis *axis, int64_t tap, int64_t output)
{
    int64_t shift = tap * axis->dilation - axis->pad;
    if (axis->transposed && (output - shift) % axis->stride != 0)
        return false;
    int64_t input =
        axis->transposed ? (output - shift) / axis->stride : output * axis->stride + shift;
    return input >= 0 && input < axis->inputs;
}

// Of the outputs that meet the input through the tap, those that are in exactly these passes.
static int64_t count_met(const FilterAxis *axis, int64_t tap, const uint8_t *passes, unsigned set)
{
    int64_t count = 0;
    for (int64_t output = 0; output < axis->outputs; output++)
        count += passes[output] == set && meets_input(axis, tap, output);
    return count;
}

// The output's tap that serves the most outputs that have none yet; -1 if it meets only padding.
static int64_t widest_tap(const FilterAxis *axis, int64_t output, const uint8_t *passes)
{
    int64_t best = -1, most = 0;
    for (int64_t tap = 0; tap < axis->taps; tap++) {
        int64_t count = meets_input(axis, tap, output) ? count_met(axis, tap, passes, 0) : 0;
        best = count > most ? tap : best;
        most = max_i64(most, count);
    }
    return best;
}

// Covers the outputs with the fewest taps. A tap serves a run of outputs, and then only
// neighbouring runs overlap, so two passes keep them apart. Gives each tap a bit for its pass, and
// returns how many passes there are.
static int choose_taps(const FilterAxis *axis, uint8_t *chosen)
{
    SCOPED uint8_t *passes = xcalloc((size_t)axis->outputs, 1);
    int needed = 1;
    for (int64_t first = 0; first < axis->outputs; first++) {
        int64_t tap = passes[first] ? -1 : widest_tap(axis, first, passes);
        if (tap < 0)
            continue;
        int pass = count_met(axis, tap, passes, BIT(0)) > 0;
        chosen[tap] |= (uint8_t)BIT(pass);
        needed = pass ? 2 : needed;
        for (int64_t output = 0; output < axis->outputs; output++)
            passes[output] |= (uint8_t)(meets_input(axis, tap, output) << pass);
    }
    return needed;
}

int dominant_tap_patterns(const Layer *layer)
{
    FilterAxis y = filter_axis(layer, AXIS_Y), x = filter_axis(layer, AXIS_X);
    SCOPED uint8_t *unused = xcalloc((size_t)max_i64(y.taps, x.taps), 1);
    return choose_taps(&y, unused) * choose_taps(&x, unused);
}

// A flag for each tap of a filter.
static bool *find_pattern(const FilterAxis *y, const FilterAxis *x, int pattern)
{
    SCOPED uint8_t *rows = xcalloc((size_t)y->taps, 1), *columns = xcalloc((size_t)x->taps, 1);
    int row_passes = choose_taps(y, rows);
    choose_taps(x, columns);
    bool *large = xcalloc((size_t)(y->taps * x->taps), sizeof *large);
    for (int64_t tap = 0; tap < y->taps * x->taps; tap++)
        large[tap] = rows[tap / x->taps] & BIT((pattern - 1) % row_passes) &&
                     columns[tap % x->taps] & BIT((pattern - 1) / row_passes);
    return large;
}

// The whole number whose product with another, both within an i8, is nearest to `value`.
static double whole_factor(double value)
{
    int best = INT8_MAX;
    for (int factor = INT8_MAX - 1; factor >= 1 && value / factor <= INT8_MAX; factor--)
        if (fabs(remainder(value, factor)) <= fabs(remainder(value, best)))
            best = factor;
    return best;
}

// Pairs are counted from the last feature. The second is left over if the number is even.
static bool repeats_previous(int64_t feature, int64_t features)
{
    return feature > 1 && (features - feature) % 2 == 1;
}

static void cancel_in_pairs(float *filter, int64_t features, int64_t taps)
{
    for (int64_t i = 0; i < features * taps; i++) {
        if (repeats_previous(i / taps, features))
            filter[i] = -filter[i - taps];
        else if (i / taps <= (features % 2 == 0))
            filter[i] = 0;
    }
}

// For inputs of at most 1: those of the first feature are alike, and the others' signs are random.
static void shrink_filter(float *filter, int64_t features, int64_t taps, double room)
{
    double alike = 0, squares = 0;
    for (int64_t i = 0; i < features * taps; i++) {
        alike += i < taps ? fabsf(filter[i]) : 0;
        squares += i < taps ? 0 : filter[i] * filter[i];
    }
    for (int64_t i = 0; i < features * taps; i++)
        filter[i] *= (float)(room / (alike + 4 * sqrt(squares)));
}

void dominant_taps_apply(const Layer *layer, const SumTarget *target, float *input, float *weights,
                         float *scales)
{
    FilterAxis y = filter_axis(layer, AXIS_Y), x = filter_axis(layer, AXIS_X);
    SCOPED bool *large = find_pattern(&y, &x, target->pattern);
    int64_t outputs = layer_output_features(layer), taps = y.taps * x.taps;
    int64_t features = layer_weights_count(layer) / outputs / taps, plane = y.inputs * x.inputs;
    bool whole = type_is_integer(layer->inputs[0].type);
    // The large product is `factor` in the input times `weight`; scales then give it its size.
    double size = layer->scaled ? 1 : fabs(target->value);
    double factor = whole ? whole_factor(size) : sqrt(size);
    double weight = copysign(size / factor, target->value);
    double leeway = target->value != 0 ? fmin(target->reach / fabs(target->value), 1) : 0;
    for (int64_t i = 0, count = tensor_count(&layer->inputs[0]); i < count; i++) {
        int64_t feature = i / plane % features;
        if (feature == 0)
            input[i] = (float)(factor * (1 + (whole ? 0 : leeway / 4 * input[i])));
        else if (!whole)
            input[i] *= (float)factor;
        else if (repeats_previous(feature, features))
            input[i] = input[i - plane];
    }
    for (int64_t output = 0; output < outputs; output++) {
        float *filter = weights + output * features * taps;
        if (whole)
            cancel_in_pairs(filter, features, taps);
        else
            shrink_filter(filter, features, taps, 0.55 * leeway * fabs(weight));
        for (int64_t tap = 0; tap < taps; tap++)
            filter[tap] = large[tap] ? (float)weight : filter[tap];
        if (layer->scaled)
            scales[output] =
                (float)(fabs(target->value) * (1 + leeway / 32 * (double)(output % 7 - 3)));
    }
}
