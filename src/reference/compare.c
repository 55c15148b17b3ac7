#include "reference/compare.h"

#include "base/number.h"
#include "reference/clipping.h"
#include "reference/strided_walk.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "reference/vectorize.h"

#define F16_TOLERANCE 4e-3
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
    _Atomic float worst;

    pthread_mutex_t lock; // of the rest
    int64_t faults, unwritten;
    int64_t first_fault; // in logical order
    float first_got, first_want;
    bool first_unwritten;
} Judge;

static bool only_moves_values(const Layer *layer)
{
    LayerKind kind = layer->kind;
    return layer->activation.function == ACT_NONE && (kind == KIND_REORDER || kind == KIND_CONCAT ||
                                                      kind == KIND_PERMUTE || kind == KIND_RESHAPE);
}

static Tolerance tolerance_of(const Layer *layer, double share, double rms)
{
    DataType input = layer->inputs[0].type, output = layer->output.type;
    double gain = activation_gain(&layer->activation);
    rms *= gain;
    if (input == TYPE_F16 || output == TYPE_F16)
        share = F16_TOLERANCE;
    if (layer->kind == KIND_ARG_MAX_MIN && layer->activation.function == ACT_NONE)
        return (Tolerance){0.25f};
    if (!type_is_integer(output)) {
        // No kernel can come closer than half of the step between the smallest values.
        double finest = output == TYPE_F16 ? 0x1p-25 : 0x1p-126;
        return (Tolerance){(float)fmax(share * rms, finest), (float)share};
    }
    if (layer->scaled || only_moves_values(layer))
        return (Tolerance){layer->scaled ? 1 : 0.25f, .rounded = true};
    // The nearest integer, or either neighbour where float arithmetic can't tell which is nearer.
    if (type_is_integer(input))
        return (Tolerance){(float)(0.5 + 0.001 * fmax(gain, 1))};
    return (Tolerance){(float)(0.5 + share * rms), (float)share};
}

static bool holds_poison(const Judge *judge, const ElementRun *run, int64_t i)
{
    int64_t bytes = type_bytes(judge->type);
    const uint8_t *element = (const uint8_t *)judge->output + (run->first + i * run->step) * bytes;
    uint8_t poison = reference_poison(judge->type);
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

static void note_share(Judge *judge, float share)
{
    float worst = atomic_load_explicit(&judge->worst, memory_order_relaxed);
    while (share > worst && !atomic_compare_exchange_weak(&judge->worst, &worst, share))
        continue;
}

// An activation may scale a right value beyond what the output's type holds.
static bool overflows_rightly(const Judge *judge, float got, float want)
{
    double error = judge->tolerance.absolute + judge->tolerance.relative * fabsf(want);
    return isinf(got) && got * want > 0 &&
           fabsf(want) + error > (judge->type == TYPE_F16 ? F16_LARGEST : FLT_MAX);
}

static void note_wrong_values(Judge *judge, const ElementRun *run, const float *got,
                              const float *want)
{
    int64_t faults = 0, unwritten = 0, first = 0;
    for (int64_t i = run->length - 1; i >= 0; i--) {
        if (overflows_rightly(judge, got[i], want[i]))
            continue;
        float share = share_of_tolerance(judge->tolerance, got[i], want[i]);
        note_share(judge, share);
        if (share <= 1)
            continue;
        faults++;
        unwritten += holds_poison(judge, run, i);
        first = i;
    }
    pthread_mutex_lock(&judge->lock);
    judge->faults += faults;
    judge->unwritten += unwritten;
    if (faults && run->logical + first < judge->first_fault) {
        judge->first_fault = run->logical + first;
        judge->first_got = got[first];
        judge->first_want = want[first];
        judge->first_unwritten = holds_poison(judge, run, first);
    }
    pthread_mutex_unlock(&judge->lock);
}

static void judge_values(const ElementRun *run, void *context)
{
    Judge *judge = context;
    float got[RUN_MAX_LENGTH], saturated[RUN_MAX_LENGTH];
    const float *want = judge->want + run->logical;
    run_load(run, judge->type, judge->output, got);
    if (type_is_integer(judge->type)) {
        float least = judge->type == TYPE_I8 ? -128 : 0, most = least + 255;
        for (int64_t i = 0; i < run->length; i++)
            saturated[i] = want[i] < least ? least : want[i] > most ? most : want[i];
        if (judge->tolerance.rounded)
            values_round(judge->type, saturated, run->length);
        want = saturated;
    }
    float share = largest_share(judge->tolerance, got, want, run->length);
    if (share > 1 || isnan(share))
        note_wrong_values(judge, run, got, want);
    else if (!type_is_integer(judge->type)) // Mere rounding uses up an integer's tolerance.
        note_share(judge, share);
}

static void judge_padding(const ElementRun *run, void *context)
{
    Judge *judge = context;
    int64_t faults = 0, first = 0;
    for (int64_t i = run->length - 1; i >= 0; i--) {
        if (!holds_poison(judge, run, i)) {
            faults++;
            first = i;
        }
    }
    if (faults == 0)
        return;
    pthread_mutex_lock(&judge->lock);
    judge->faults += faults;
    judge->first_fault = min_i64(judge->first_fault, run->logical + first);
    pthread_mutex_unlock(&judge->lock);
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

// The padding is two slabs for each axis, each as wide as the output and the slabs before it.
static int64_t count_trampled(Judge *judge, const Tensor *output, Text *first_place)
{
    Tensor inside = *output;
    if (inside.layout == LAYOUT_FSV16) {
        int64_t used = inside.before[AXIS_F] + inside.size[AXIS_F] + inside.after[AXIS_F];
        inside.after[AXIS_F] += round_up(used, FEATURE_BLOCK) - used;
    }
    judge->faults = 0;
    judge->first_fault = NO_FAULT;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        int64_t whole = inside.before[axis] + inside.size[axis] + inside.after[axis];
        for (int side = 0; side < 2; side++) {
            Tensor slab = inside;
            slab.size[axis] = side ? inside.after[axis] : inside.before[axis];
            slab.before[axis] = side ? whole - slab.size[axis] : 0;
            slab.after[axis] = whole - slab.before[axis] - slab.size[axis];
            runs_for_each(&slab, judge_padding, judge);
            if (judge->faults && first_place->length == 0)
                append_place(output, &slab, judge->first_fault, first_place);
        }
        inside.size[axis] = whole;
        inside.before[axis] = inside.after[axis] = 0;
    }
    return judge->faults;
}

static void describe_wrong_values(const Judge *judge, const Tensor *output, Text *text)
{
    text_append(text, "the output at ");
    append_place(output, output, judge->first_fault, text);
    if (judge->first_unwritten)
        text_printf(text, " was not written; want %g", judge->first_want);
    else
        text_printf(text, " is wrong: got %g, want %g", judge->first_got, judge->first_want);
    text_printf(text, " (%" PRId64 " of %" PRId64 " elements wrong", judge->faults,
                tensor_count(output));
    if (judge->unwritten)
        text_printf(text, ", %" PRId64 " of them not written", judge->unwritten);
    text_append(text, ")");
}

bool compare_output(const Reference *reference, const Layer *layer, const void *output,
                    double tolerance, Comparison *comparison)
{
    Judge judge = {
        .type = layer->output.type,
        .output = output,
        .want = reference_values(reference, BUFFER_OUTPUT),
        .tolerance = tolerance_of(layer, tolerance, reference_rms(reference)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .first_fault = NO_FAULT,
    };
    runs_for_each(&layer->output, judge_values, &judge);
    *comparison = (Comparison){judge.faults, judge.unwritten, .worst = judge.worst};
    Text message = {0}, place = {0};
    if (comparison->wrong)
        describe_wrong_values(&judge, &layer->output, &message);

    comparison->padding_written = count_trampled(&judge, &layer->output, &place);
    if (comparison->padding_written) {
        text_separate(&message, "; ");
        text_printf(&message,
                    "wrote out of bounds, into the output's padding at %s (%" PRId64 " in all)",
                    text_view(&place), comparison->padding_written);
    }
    snprintf(comparison->message, sizeof comparison->message, "%s", text_view(&message));
    text_free(&message);
    text_free(&place);
    return !comparison->wrong && !comparison->padding_written;
}
