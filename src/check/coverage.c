#include "check/coverage.h"

#include "layer/kind.h"

#include <inttypes.h>

// The values of a tunable that has more share the bits.
enum { TRACKED_VALUES = 64 };

static uint64_t choice_bit(size_t choice)
{
    return UINT64_C(1) << choice % TRACKED_VALUES;
}

static int64_t span_of(const Tensor *tensor)
{
    Strides strides = tensor_strides(tensor);
    const int64_t *size = tensor->size;
    return strides_index(&strides, size[AXIS_B] - 1, size[AXIS_F] - 1, size[AXIS_Y] - 1,
                         size[AXIS_X] - 1) -
           strides_index(&strides, 0, 0, 0, 0);
}

// Padding with only one row outside it moves no element, and so tests nothing.
static bool has_gaps(const Layer *layer)
{
    for (int i = 0; i <= layer->input_count; i++) {
        const Tensor *tensor = i < layer->input_count ? &layer->inputs[i] : &layer->output;
        Tensor dense = *tensor;
        tensor_unpad(&dense);
        if (span_of(tensor) != span_of(&dense))
            return true;
    }
    return false;
}

KernelCoverage coverage_of(const Kernel *kernel, const Layer *layer, const Device *device,
                           const Config *config)
{
    uint32_t features = features_of(layer, device_has(device, CAPABILITY_FP16));
    KernelCoverage coverage = {{
        [COVERED_KIND] = BIT(layer->kind),
        [COVERED_FEATURE] = has_gaps(layer) ? features : features & ~BIT(FEATURE_PITCHES),
        [COVERED_INPUT_TYPE] = BIT(layer->inputs[0].type),
        [COVERED_OUTPUT_TYPE] = BIT(layer->output.type),
        [COVERED_INPUT_LAYOUT] = BIT(layer->inputs[0].layout),
        [COVERED_OUTPUT_LAYOUT] = BIT(layer->output.layout),
        [COVERED_ABSENT_FEATURE] = kernel->key.sets[KEY_FEATURES] & ~features,
        [COVERED_MODE] = BIT(layer->mode),
        // Most activations can hide a wrong sum, so only their own kind seeks them all.
        [COVERED_ACTIVATION] = kind_of(layer)->only_activates
                                   ? BIT(layer->activation.function)
                                   : BIT(layer->activation.function != ACT_NONE),
    }};
    for (size_t i = 0; i < kernel->tunables.count; i++)
        coverage.sets[COVERED_TUNABLE + i] = choice_bit(config->choice[i]);
    return coverage;
}

int coverage_gain(const KernelCoverage *coverage, const KernelCoverage *more)
{
    int gain = 0;
    for (CoverageGroup covered = 0; covered < COVERED_COUNT; covered++)
        gain += __builtin_popcountll(more->sets[covered] & ~coverage->sets[covered]);
    return gain;
}

void coverage_add(KernelCoverage *coverage, const KernelCoverage *more)
{
    for (CoverageGroup covered = 0; covered < COVERED_COUNT; covered++)
        coverage->sets[covered] |= more->sets[covered];
}

// Those that no layer that can be run requires.
static uint32_t idle_features(const Device *device)
{
    return BIT(FEATURE_DIFFERENT_WEIGHTS_TYPES) | BIT(FEATURE_CALIBRATION) | BIT(FEATURE_LOCAL) |
           BIT(FEATURE_ZERO_POINTS) |
           (device_has(device, CAPABILITY_FP16) ? BIT(FEATURE_FP16_EMULATION) : 0);
}

// Values with build options are left out, since the driver may have refused those.
static void add_tunable_gaps(const KernelCoverage *coverage, const Kernel *kernel, Strings *gaps)
{
    for (size_t i = 0; i < kernel->tunables.count; i++) {
        const Tunable *tunable = &kernel->tunables.items[i];
        if (tunable->values.count > TRACKED_VALUES) {
            strings_printf(gaps, "perhaps some of the %zu values of %s", tunable->values.count,
                           tunable->name);
            continue;
        }
        for (size_t choice = 0; choice < tunable->values.count; choice++) {
            bool plain = !tunable->options.count || !*tunable->options.items[choice];
            if (plain && !(coverage->sets[COVERED_TUNABLE + i] & choice_bit(choice)))
                strings_printf(gaps, "%s=%" PRId64, tunable->name, tunable->values.items[choice]);
        }
    }
}

void coverage_gaps(const KernelCoverage *coverage, const Kernel *kernel, const Device *device,
                   Strings *gaps)
{
    const uint64_t *key = kernel->key.sets, layouts = BIT(LAYOUT_ANY) - 1;
    const struct {
        const char *prefix;
        const Names *names;
        uint64_t set;
    } promises[] = {
        [COVERED_KIND] = {"", &kind_names, kernel->kinds},
        [COVERED_FEATURE] = {"", &feature_names, key[KEY_FEATURES] & ~idle_features(device)},
        [COVERED_INPUT_TYPE] = {"input type ", &type_names, key[KEY_INPUT_TYPES]},
        [COVERED_OUTPUT_TYPE] = {"output type ", &type_names, key[KEY_OUTPUT_TYPES]},
        [COVERED_INPUT_LAYOUT] = {"input layout ", &layout_names, key[KEY_INPUT_LAYOUTS] & layouts},
        [COVERED_OUTPUT_LAYOUT] = {"output layout ", &layout_names,
                                   key[KEY_OUTPUT_LAYOUTS] & layouts},
    };
    for (size_t covered = 0; covered < COUNT_OF(promises); covered++)
        for (size_t bit = 0; bit < promises[covered].names->count; bit++)
            if (promises[covered].set & ~coverage->sets[covered] & WIDE_BIT(bit))
                strings_printf(gaps, "%s%s", promises[covered].prefix,
                               promises[covered].names->names[bit]);
    add_tunable_gaps(coverage, kernel, gaps);
}
