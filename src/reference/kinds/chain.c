// A formula can be anything, so its test data is chosen to suit it, and each output comes with a
// bound on what a float's roundings can do to it.
#include "base/number.h"
#include "base/random.h"
#include "base/statistics.h"
#include "reference/kind.h"

#include <float.h>

enum { TRIAL_POINTS = 64, MAGNITUDE_SAMPLES = 1024 };
// A part of the least tolerance.
#define CERTAIN_WITHIN 4e-5

typedef struct {
    double value, error;
} BoundedValue;

// The most that the result moves when the operands do.
static double inherited_error(TermKind kind, double *operands, const double *errors, double value)
{
    double error = 0;
    for (int i = 0; i < term_operand_count(kind); i++) {
        if (errors[i] == 0)
            continue;
        double middle = operands[i];
        // A test for zero gives another answer only in between.
        double tried[] = {middle - errors[i], middle + errors[i],
                          fabs(middle) <= errors[i] ? 0 : middle};
        double most = 0;
        for (size_t side = 0; side < COUNT_OF(tried); side++) {
            operands[i] = tried[side];
            double moved = tried[side] == middle ? value : term_apply(kind, operands);
            most = moved == value ? most : larger(most, fabs(moved - value));
        }
        operands[i] = middle;
        error += most;
    }
    bool may_tie = kind == TERM_eq && fabs(operands[0] - operands[1]) < errors[0] + errors[1];
    return may_tie ? 1 : error;
}

// Each term is rounded to a float, as on a device.
static BoundedValue evaluate(const Formula *formula, const double *inputs, bool bounds)
{
    BoundedValue all[MAX_TERMS], last = {0};
    all[0] = last;
    for (int i = 0; i < formula->count; all[i++] = last) {
        const Term *term = &formula->terms[i];
        if (term->kind >= TERM_INPUT) {
            last =
                (BoundedValue){term->kind == TERM_INPUT ? inputs[term->operands[0]] : term->number};
            continue;
        }
        double operands[MAX_TERM_OPERANDS], errors[MAX_TERM_OPERANDS];
        for (int operand = 0; operand < MAX_TERM_OPERANDS; operand++) {
            operands[operand] = all[term->operands[operand]].value;
            errors[operand] = all[term->operands[operand]].error;
        }
        double exact = term_apply(term->kind, operands);
        last = (BoundedValue){(float)exact};
        if (!bounds)
            continue;
        last.error = inherited_error(term->kind, operands, errors, exact);
        // A device may fuse a product with a sum, and may take a tiny value for zero.
        if (isfinite(last.value) && exact != 0 &&
            (last.error != 0 || last.value != exact || term_roundings(term->kind)))
            last.error += (1.0 + term_roundings(term->kind)) * FLT_EPSILON * fabs(exact) + FLT_MIN;
    }
    return last;
}

static BoundedValue evaluate_at(const LayerComputation *computation, const int64_t *at, bool bounds)
{
    double inputs[LAYER_MAX_INPUTS];
    for (int i = 0; i < computation->layer->input_count; i++)
        inputs[i] = broadcast_at(computation, i, at);
    return evaluate(&computation->layer->formula, inputs, bounds);
}

static double chain_element(const LayerComputation *computation, const int64_t *at)
{
    return evaluate_at(computation, at, false).value;
}

static bool is_certain(const Layer *layer, BoundedValue result, double magnitude)
{
    if (type_is_integer(layer->output.type) && !(fabs(result.value) < LARGEST_EXACT_INTEGER / 4.0))
        return false;
    // An activation may turn an infinity into anything.
    if (isinf(result.value))
        return result.error == 0 && layer->activation.function == ACT_NONE;
    return result.error <= CERTAIN_WITHIN * (fabs(result.value) + magnitude) &&
           !isnan(result.value);
}

// The lower quartile, so that a mask's huge values don't hide the others.
static double usual_magnitude(const float *values, int64_t count)
{
    double sizes[MAGNITUDE_SAMPLES];
    size_t found = 0;
    Random random = {1};
    for (int i = 0; i < MAGNITUDE_SAMPLES; i++) {
        float value = values[random_between(&random, 0, count - 1)];
        if (isnormal(value) && fabsf(value) < 0x1p20F)
            sizes[found++] = fabsf(value);
    }
    if (!found)
        return 1e-3;
    double middle = statistics_median(sizes, found);
    size_t lower = 0;
    for (size_t i = 0; i < found; i++)
        if (sizes[i] <= middle)
            sizes[lower++] = sizes[i];
    return statistics_median(sizes, lower);
}

typedef struct {
    LayerComputation computation;
    double magnitude;
} UncertainMarking;

static void mark_element(const LayerComputation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    if (!is_certain(layer, evaluate_at(computation, at, true),
                    ((const UncertainMarking *)computation)->magnitude))
        computation->output[logical_position(&layer->output, at)] = NAN;
}

static double mark_uncertain(const LayerComputation *computation)
{
    UncertainMarking marking = {
        *computation,
        usual_magnitude(computation->output, tensor_count(&computation->layer->output))};
    compute_parts(&marking.computation, 0, mark_element);
    return marking.magnitude;
}

// Integers are mostly truths and positions, so they are small, and often zero or equal.
static DataRange suit_type(DataRange range, DataType type)
{
    if (type_is_integer(type) && range.centre == 0)
        range = (DataRange){.centre = type == TYPE_U8 ? 2 : 0, .reach = 2.4};
    range.type = type;
    return range;
}

// The points with a certain result, where those that differ from the last count double.
static int score_range(const Layer *layer, DataRange range)
{
    Random random = {1};
    int score = 0;
    double last = NAN;
    for (int point = 0; point < TRIAL_POINTS; point++) {
        double inputs[LAYER_MAX_INPUTS];
        for (int i = 0; i < layer->input_count; i++) {
            DataRange own = suit_type(range, layer->inputs[i].type);
            float value = (float)(own.centre + own.reach * (2 * random_unit(&random) - 1));
            values_round(own.type, &value, 1);
            inputs[i] = value;
        }
        BoundedValue result = evaluate(&layer->formula, inputs, true);
        if (is_certain(layer, result, 1e-2))
            score += 1 + (result.value != last);
        last = result.value;
    }
    return score;
}

static void adjust_range(const Layer *layer, int input, DataRange *range)
{
    static const DataRange ranges[] = {{0, 4},    {4, 3.9}, {0, 1},     {0.5, 0.49},
                                       {0, 0.01}, {0, 300}, {1000, 999}};
    int best = -TRIAL_POINTS;
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        int score = score_range(layer, ranges[i]);
        if (score > best + TRIAL_POINTS / 4) {
            best = score;
            *range = suit_type(ranges[i], layer->inputs[input].type);
        }
    }
}

const KindReference chain_reference = {
    compute_elements,
    RESCALE_NOTHING,
    OUTPUT_COMPUTED,
    .element = chain_element,
    .adjust_range = adjust_range,
    .mark_uncertain = mark_uncertain,
};
