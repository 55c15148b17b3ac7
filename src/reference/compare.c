#include "reference/reference.h"

#include "base/number.h"
#include "layer/quantized.h"
#include "reference/clipping.h"
#include "reference/kind.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "reference/vectorize.h"

#define NO_FAULT INT64_MAX

// An element passes when |got - want| <= absolute + relative × |want|.
typedef struct {
    float absolute, relative;
    bool rounded; // `want` is first rounded to the output's type
} Tolerance;

typedef struct {
    DataType type;
    const void *output;
    const float *want;
    Tolerance tolerance;
    bool nan_is_any; // see mark_uncertain in kind.h
    _Atomic float worst;

    pthread_mutex_t lock; // of the rest
    int64_t faults, unwritten;
    int64_t first_fault; // in logical order
    float first_got, first_want;
    bool first_unwritten;
} OutputCheck;

static Tolerance tolerance_of(const Layer *layer, double share, double rms)
{
    DataType input = layer->inputs[0].type, output = layer->output.type;
    OutputValues values =
        layer->activation.function == ACT_NONE ? reference_kind_of(layer)->output : OUTPUT_COMPUTED;
    double gain = activation_gain(&layer->activation);
    rms *= gain;
    if (input == TYPE_F16 || output == TYPE_F16 || layer->math == MATH_TF32)
        share = F16_TOLERANCE;
    if (values == OUTPUT_POSITIONS)
        return (Tolerance){0.25f};
    if (!type_is_integer(output)) {
        // No kernel can come closer than half of the step between the smallest values.
        double finest = output == TYPE_F16 ? 0x1p-25 : 0x1p-126;
        return (Tolerance){(float)fmax(share * rms, finest), (float)share};
    }
    if (layer->scaled || values == OUTPUT_MOVED)
        return (Tolerance){layer->scaled ? 1 : 0.25f, .rounded = true};
    // The nearest integer, or either neighbour where float arithmetic can't tell which is nearer.
    if (layer_is_quantized(layer))
        return (Tolerance){(float)(0.501 + 1e-4 * rms)};
    if (type_is_integer(input))
        return (Tolerance){(float)(0.5 + 0.001 * fmax(gain, 1))};
    return (Tolerance){(float)(0.5 + share * rms), (float)share};
}

static bool holds_poison(const OutputCheck *check, const ElementRun *run, int64_t i)
{
    int64_t bytes = type_bytes(check->type);
    const uint8_t *element = (const uint8_t *)check->output + (run->first + i * run->step) * bytes;
    uint8_t poison = reference_poison(check->type);
    for (int64_t byte = 0; byte < bytes; byte++)
        if (element[byte] != poison)
            return false;
    return true;
}

static inline float share_of_tolerance(Tolerance tolerance, float got, float want)
{
    return fabsf(got - want) / (tolerance.absolute + tolerance.relative * fabsf(want));
}

// Positive floats are ordered like their bits, with NaNs last, and that maximum vectorises.
ALSO_FOR("avx512f", "avx2")
static float largest_share(Tolerance tolerance, const float *got, const float *want, int64_t count)
{
    uint32_t largest = 0;
    for (int64_t i = 0; i < count; i++) {
        float share = share_of_tolerance(tolerance, got[i], want[i]);
        uint32_t bits;
        memcpy(&bits, &share, sizeof bits);
        largest = bits > largest ? bits : largest;
    }
    float share;
    memcpy(&share, &largest, sizeof share);
    return share;
}

static void note_share(OutputCheck *check, float share)
{
    float worst = atomic_load_explicit(&check->worst, memory_order_relaxed);
    while (share > worst && !atomic_compare_exchange_weak(&check->worst, &worst, share))
        continue;
}

// An activation may scale a right value beyond what the output's type holds.
static bool overflows_rightly(const OutputCheck *check, float got, float want)
{
    double error = check->tolerance.absolute + check->tolerance.relative * fabsf(want);
    return isinf(got) && got * want > 0 &&
           fabsf(want) + error > (check->type == TYPE_F16 ? F16_LARGEST : FLT_MAX);
}

static void note_wrong_values(OutputCheck *check, const ElementRun *run, const float *got,
                              const float *want)
{
    int64_t faults = 0, unwritten = 0, first = 0;
    for (int64_t i = run->length - 1; i >= 0; i--) {
        if (overflows_rightly(check, got[i], want[i]) || (check->nan_is_any && isnan(want[i])))
            continue;
        float share = share_of_tolerance(check->tolerance, got[i], want[i]);
        note_share(check, share);
        if (share <= 1)
            continue;
        faults++;
        unwritten += holds_poison(check, run, i);
        first = i;
    }
    pthread_mutex_lock(&check->lock);
    check->faults += faults;
    check->unwritten += unwritten;
    if (faults && run->logical + first < check->first_fault) {
        check->first_fault = run->logical + first;
        check->first_got = got[first];
        check->first_want = want[first];
        check->first_unwritten = holds_poison(check, run, first);
    }
    pthread_mutex_unlock(&check->lock);
}

static void check_values(const ElementRun *run, void *context)
{
    OutputCheck *check = context;
    float got[RUN_MAX_LENGTH], saturated[RUN_MAX_LENGTH];
    const float *want = check->want + run->logical;
    run_load(run, check->type, check->output, got);
    if (type_is_integer(check->type)) {
        float least = check->type == TYPE_I32 ? -INFINITY : check->type == TYPE_I8 ? -128 : 0;
        float most = check->type == TYPE_I32 ? INFINITY : least + 255;
        for (int64_t i = 0; i < run->length; i++)
            saturated[i] = want[i] < least ? least : want[i] > most ? most : want[i];
        if (check->tolerance.rounded)
            values_round(check->type, saturated, run->length);
        want = saturated;
    }
    float share = largest_share(check->tolerance, got, want, run->length);
    if (share > 1 || isnan(share))
        note_wrong_values(check, run, got, want);
    else if (!type_is_integer(check->type)) // Mere rounding uses up an integer's tolerance.
        note_share(check, share);
}

static void check_padding(const ElementRun *run, void *context)
{
    OutputCheck *check = context;
    int64_t faults = 0, first = 0;
    for (int64_t i = run->length - 1; i >= 0; i--) {
        if (!holds_poison(check, run, i)) {
            faults++;
            first = i;
        }
    }
    if (faults == 0)
        return;
    pthread_mutex_lock(&check->lock);
    check->faults += faults;
    check->first_fault = min_i64(check->first_fault, run->logical + first);
    pthread_mutex_unlock(&check->lock);
}

// `part` is the output or a part of its padding.
static void append_place(const Tensor *output, const Tensor *part, int64_t position, Text *text)
{
    int64_t at[AXIS_COUNT];
    logical_coordinates(part, position, at);
    for (Axis axis = 0; axis < output->rank; axis++)
        text_printf(text, "%s%s=%" PRId64, axis ? " " : "", axis_names.names[axis],
                    at[axis] + part->before[axis] - output->before[axis]);
}

// The padding is two margins for each axis, each as wide as the output and the earlier margins.
static int64_t count_padding_written(OutputCheck *check, const Tensor *output, Text *first_place)
{
    Tensor inside = *output;
    if (inside.layout == LAYOUT_FSV16) {
        int64_t used = inside.before[AXIS_F] + inside.size[AXIS_F] + inside.after[AXIS_F];
        inside.after[AXIS_F] += round_up(used, FEATURE_BLOCK) - used;
    }
    check->faults = 0;
    check->first_fault = NO_FAULT;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        int64_t whole = inside.before[axis] + inside.size[axis] + inside.after[axis];
        for (int side = 0; side < 2; side++) {
            Tensor margin = inside;
            margin.size[axis] = side ? inside.after[axis] : inside.before[axis];
            margin.before[axis] = side ? whole - margin.size[axis] : 0;
            margin.after[axis] = whole - margin.before[axis] - margin.size[axis];
            runs_for_each(&margin, check_padding, check);
            if (check->faults && first_place->length == 0)
                append_place(output, &margin, check->first_fault, first_place);
        }
        inside.size[axis] = whole;
        inside.before[axis] = inside.after[axis] = 0;
    }
    return check->faults;
}

static void poison_run(const ElementRun *run, void *context)
{
    const OutputCheck *check = context;
    int64_t bytes = type_bytes(check->type);
    for (int64_t i = 0; i < run->length; i++)
        memset((char *)check->output + (run->first + i * run->step) * bytes,
               reference_poison(check->type), (size_t)bytes);
}

// In a copy of the buffer whose view is poisoned again, nothing else may be left.
static int64_t count_gaps_written(OutputCheck *check, const Tensor *output, Text *first_place)
{
    Tensor whole = {output->type, .size = {1, 1, 1, tensor_strides(output).elements}};
    SCOPED void *copy = xmalloc((size_t)tensor_bytes(output));
    check->output = memcpy(copy, check->output, (size_t)tensor_bytes(output));
    check->faults = 0;
    check->first_fault = NO_FAULT;
    runs_for_each(output, poison_run, check);
    runs_for_each(&whole, check_padding, check);
    if (check->faults)
        text_printf(first_place, "element %" PRId64 " of its buffer", check->first_fault);
    return check->faults;
}

static void describe_wrong_values(const OutputCheck *check, const Tensor *output, Text *text)
{
    text_append(text, "the output at ");
    append_place(output, output, check->first_fault, text);
    if (check->first_unwritten)
        text_printf(text, " was not written; want %g", check->first_want);
    else
        text_printf(text, " is wrong: got %g, want %g", check->first_got, check->first_want);
    text_printf(text, " (%" PRId64 " of %" PRId64 " elements wrong", check->faults,
                tensor_count(output));
    if (check->unwritten)
        text_printf(text, ", %" PRId64 " of them not written", check->unwritten);
    text_append(text, ")");
}

bool compare_output(const Reference *reference, const Layer *layer, const void *output,
                    double tolerance, OutputErrors *comparison)
{
    OutputCheck check = {
        .type = layer->output.type,
        .output = output,
        .want = reference_values(reference, BUFFER_OUTPUT),
        .tolerance = tolerance_of(layer, tolerance, reference_rms(reference)),
        .nan_is_any = reference_kind_of(layer)->mark_uncertain != NULL,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .first_fault = NO_FAULT,
    };
    runs_for_each(&layer->output, check_values, &check);
    *comparison = (OutputErrors){check.faults, check.unwritten, .worst = check.worst};
    SCOPED Text message = {0}, place = {0};
    if (comparison->wrong)
        describe_wrong_values(&check, &layer->output, &message);

    comparison->padding_written = tensor_is_view(&layer->output)
                                      ? count_gaps_written(&check, &layer->output, &place)
                                      : count_padding_written(&check, &layer->output, &place);
    if (comparison->padding_written) {
        text_separate(&message, "; ");
        text_printf(&message,
                    "wrote out of bounds, into the output's padding at %s (%" PRId64 " in all)",
                    text_view(&place), comparison->padding_written);
    }
    snprintf(comparison->message, sizeof comparison->message, "%s", text_view(&message));
    return !comparison->wrong && !comparison->padding_written;
}
