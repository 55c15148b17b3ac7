// Rounding leaves an error in proportion to the sums behind an element, so one that cancels to
// nearly zero is held to the RMS of its output. But one output may hold both boxes and scores,
// so that scale is limited by the RMS of each slice through the element: its feature, its row, its
// sample. A flat output has no slices, so there the least quarter of the magnitudes limits it.
#include "model/run/compare.h"

#include "base/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    FEWEST_IN_SLICE = 8,
    SLICE_MARGIN = 4,   // a slice this much below the whole still shares its rounding errors
    WIDEST_RATIO = 128, // of the whole's RMS to any scale
    MASK_RATIO = 1024,  // of a mask's filler to ordinary values
};

// The absolute term covers the error of a sigmoid near zero, and the steps of the least halves.
static const OutputTolerance for_floats = {4 * FLT_EPSILON, 1e-3, 2e-4};
static const OutputTolerance for_halves = {4 * FLT_EPSILON, 2e-2, 3e-2};

static bool is_short(int64_t element)
{
    return element == ELEMENT_F16 || element == ELEMENT_BF16;
}

OutputTolerance output_default_tolerance(const Network *network)
{
    const Graph *graph = network->graph;
    bool halves = network->type == TYPE_F16;
    vector_each (step, &network->steps)
        halves = halves || step->layer.math == MATH_TF32;
    vector_each (input, &graph->inputs)
        halves = halves || is_short(graph->edges.items[*input].element);
    vector_each (node, &graph->nodes) {
        halves = halves || (strcmp(node->operation, "Cast") == 0 &&
                            is_short(node_integer(node, "to", ELEMENT_OTHER)));
    }
    OutputTolerance tolerance = halves ? for_halves : for_floats;
    tolerance.roundings = network->roundings;
    return tolerance;
}

OutputTolerance output_tolerance_of(const Network *network, size_t output,
                                    OutputTolerance tolerance)
{
    const Port *port = &network->outputs.items[output];
    const ByteSource *source =
        port->flow == NOWHERE ? NULL : &network->flows.items[port->flow].bytes;
    if (source && source->exists)
        tolerance.step = fabsf(source->quantization.scale);
    // Other integers are worked out exactly, and one that is off by one is another index or size.
    if (port->array.integer && tolerance.of_scale > 0)
        return (OutputTolerance){.roundings = tolerance.step > 0 ? tolerance.roundings : 0,
                                 tolerance.step};
    return tolerance;
}

typedef struct {
    double squares;
    int64_t count;
} Moments;

typedef struct {
    const Shape *shape;
    double largest, whole;
    double least, most;        // of the ordinary values and zero
    double lower;              // stands in for the slices that are too small
    double tenth;              // a bound of the least tenth of the magnitudes
    Moments *slices[MAX_RANK]; // for each entry of an axis; NULL where a slice is too small
} Scales;

// A power of two above that share of the magnitudes, and above two of them. It is at least 2.
static double bound_of_least(const Array *wanted, double share)
{
    int64_t by_exponent[FLT_MAX_EXP] = {0}, total = 0;
    for (int64_t i = 0, count = array_count(wanted); i < count; i++) {
        double value = fabs(array_real(wanted, i));
        if (value != 0 && isfinite(value)) {
            by_exponent[ilogb(fmax(value, 1))]++;
            total++;
        }
    }
    double needed = fmin(fmax(share * (double)total, 2), (double)total);
    int exponent = 0;
    for (int64_t below = by_exponent[0]; (double)below < needed;)
        below += by_exponent[++exponent];
    return ldexp(2, exponent);
}

static Moments *slice_at(const Scales *scales, int axis, int64_t index)
{
    const Shape *shape = scales->shape;
    return &scales->slices[axis]
                          [index / shape_span(shape, axis + 1, shape->rank) % shape->size[axis]];
}

static void add_value(Moments *moments, double value)
{
    moments->squares += value * value;
    moments->count++;
}

static double rms_of(const Moments *moments)
{
    return moments->count ? sqrt(moments->squares / (double)moments->count) : 0;
}

// Zeros don't count: what a ReLU has clipped says nothing of the size of the sums.
static Scales find_scales(const Array *wanted)
{
    const Shape *shape = &wanted->shape;
    Scales scales = {shape};
    int64_t count = array_count(wanted);
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->size[axis] > 1 && count / shape->size[axis] >= FEWEST_IN_SLICE)
            scales.slices[axis] = xcalloc((size_t)shape->size[axis], sizeof(Moments));
    Moments whole = {0};
    scales.tenth = bound_of_least(wanted, 0.1);
    // Far above the ordinary values lie fillers, such as a mask's -1e9.
    double limit = MASK_RATIO * scales.tenth;
    for (int64_t i = 0; i < count; i++) {
        double value = fabs(array_real(wanted, i));
        scales.largest = isfinite(value) ? fmax(scales.largest, value) : scales.largest;
        if (!(value > 0 && value <= limit))
            continue;
        add_value(&whole, value);
        scales.least = fmin(scales.least, array_real(wanted, i));
        scales.most = fmax(scales.most, array_real(wanted, i));
        for (int axis = 0; axis < shape->rank; axis++)
            if (scales.slices[axis])
                add_value(slice_at(&scales, axis, i), value);
    }
    scales.whole = rms_of(&whole);
    scales.lower = 2 * bound_of_least(wanted, 0.25);
    return scales;
}

static double scale_at(const Scales *scales, int64_t index)
{
    double scale = scales->whole;
    for (int axis = 0; axis < scales->shape->rank; axis++) {
        if (!scales->slices[axis]) {
            scale = scales->shape->size[axis] > 1 ? fmin(scale, scales->lower) : scale;
            continue;
        }
        // A few values may be small by chance, and samples that are alike only repeat them.
        const Moments *slice = slice_at(scales, axis, index);
        int64_t samples = axis ? scales->shape->size[0] : 1;
        double rms = rms_of(slice);
        if (slice->count < FEWEST_IN_SLICE * samples)
            rms = fmax(rms, samples > 1 ? scales->tenth / 2 : 1);
        scale = fmin(scale, SLICE_MARGIN * rms);
    }
    return fmax(scale, scales->whole / WIDEST_RATIO);
}

static double allowed_at(const OutputTolerance *tolerance, const Scales *scales, int64_t index,
                         double want)
{
    double own = isfinite(want) ? tolerance->of_element * fabs(want) : 0;
    if (tolerance->of_scale > 0) {
        own = fmin(own + tolerance->of_scale * scale_at(scales, index),
                   tolerance->of_element * scales->largest);
    }
    return tolerance->absolute + own + tolerance->of_largest * scales->largest;
}

static double step_at(const OutputTolerance *tolerance, const Scales *scales, int64_t index)
{
    if (tolerance->roundings == 0 || tolerance->step > 0 || scales->whole == 0)
        return tolerance->step;
    return (scales->most - scales->least) / UINT8_MAX * scale_at(scales, index) / scales->whole;
}

typedef struct {
    double each, rms;
} StepsAllowed;

// The last bit decides a rounding now and then, and a step's difference there decides more in the
// next layer. In the end two right runs round independently, so each tensor adds twice a rounding's
// variance of 1/12 of a squared step. Such noise passes these bounds once in a thousand runs. But
// no rounding adds more than one step.
static StepsAllowed steps_allowed(double roundings, int64_t count)
{
    double deviation = sqrt(roundings / 6), runs = 1000;
    double each = deviation * sqrt(2 * log(runs * (double)count));
    return (StepsAllowed){fmin(each, fmax(roundings, sqrt(roundings))),
                          deviation * (1 + sqrt(2 * log(runs) / (double)count))};
}

static double error_of(double value, double want)
{
    if (value == want || (isnan(value) && isnan(want)))
        return 0;
    return isfinite(value) && isfinite(want) ? fabs(value - want) : INFINITY;
}

OutputComparison output_compare(const Array *got, const Array *wanted,
                                const OutputTolerance *tolerance)
{
    if (!shape_equal(&got->shape, &wanted->shape))
        return (OutputComparison){.max_error = INFINITY, .place = NOWHERE};
    Scales scales = find_scales(wanted);
    OutputComparison result = {0};
    StepsAllowed steps = steps_allowed(tolerance->roundings, max_i64(array_count(got), 1));
    Moments in_steps = {0};
    double worst = -1;
    for (int64_t i = 0, count = array_count(got); i < count; i++) {
        double want = array_real(wanted, i), error = error_of(array_real(got, i), want);
        double allowed = allowed_at(tolerance, &scales, i, want);
        double step = step_at(tolerance, &scales, i);
        if (step > 0 && isfinite(error))
            add_value(&in_steps, fmax(error - allowed, 0) / step);
        allowed += steps.each * step;
        double share = error == 0 ? 0 : isinf(error) ? INFINITY : error / allowed;
        result.differing += share > 1;
        result.max_error = fmax(result.max_error, error);
        if (share > worst || (share == worst && error > result.error)) {
            worst = share;
            result.place = i;
            result.error = error;
            result.allowed = allowed;
        }
    }
    result.rms_steps = rms_of(&in_steps);
    result.allowed_rms_steps = steps.rms;
    result.matches = !result.differing && result.rms_steps <= steps.rms;
    for (int axis = 0; axis < MAX_RANK; axis++)
        free(scales.slices[axis]);
    return result;
}

char *output_explain_mismatch(const Array *got, const Array *wanted, const OutputComparison *result)
{
    if (result->place == NOWHERE) {
        return xasprintf("its shape is %s, but %s was expected", shape_text(&got->shape).text,
                         shape_text(&wanted->shape).text);
    }
    if (!result->differing) {
        return xasprintf("its errors have an RMS of %.3g quantisation steps, but rounding explains "
                         "only %.3g",
                         result->rms_steps, result->allowed_rms_steps);
    }
    return xasprintf("element %" PRId64 " is %.7g, but %.7g was expected; %" PRId64 " of %" PRId64
                     " are too far off",
                     result->place, array_real(got, result->place),
                     array_real(wanted, result->place), result->differing, array_count(got));
}

OutputSummary output_summarize(const Array *output)
{
    OutputSummary summary = {NOWHERE, 0, INFINITY, -INFINITY};
    for (int64_t i = 0, count = array_count(output); i < count; i++) {
        double value = array_real(output, i);
        summary.not_finite += !isfinite(value);
        if (!isfinite(value))
            continue;
        summary.argmax = value > summary.max ? i : summary.argmax;
        summary.min = fmin(summary.min, value);
        summary.max = fmax(summary.max, value);
    }
    return summary;
}
