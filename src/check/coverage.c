#include "check/coverage.h"

#include "layer/features.h"

#include <inttypes.h>

// The values of a tunable that has more share the bits.
enum { TRACKED_VALUES = 64 };

static uint64_t choice_bit(size_t choice)
{
    return UINT64_C(1) << choice % TRACKED_VALUES;
}

Coverage coverage_of(const Kernel *kernel, const Layer *layer, const Device *device,
                     const Config *config)
{
    uint32_t features = features_of(layer, device_has(device, CAPABILITY_FP16));
    Coverage coverage = {{
        [TRAIT_KIND] = BIT(layer->kind),
        [TRAIT_FEATURE] = features,
        [TRAIT_INPUT_TYPE] = BIT(layer->inputs[0].type),
        [TRAIT_OUTPUT_TYPE] = BIT(layer->output.type),
        [TRAIT_INPUT_LAYOUT] = BIT(layer->inputs[0].layout),
        [TRAIT_OUTPUT_LAYOUT] = BIT(layer->output.layout),
        [TRAIT_ABSENT_FEATURE] = kernel->key.sets[KEY_FEATURES] & ~features,
        [TRAIT_MODE] = BIT(layer->mode),
        // Most activations can hide a wrong sum, so only their own kind seeks them all.
        [TRAIT_ACTIVATION] = layer->kind == KIND_ACTIVATION
                                 ? BIT(layer->activation.function)
                                 : BIT(layer->activation.function != ACT_NONE),
    }};
    for (size_t i = 0; i < kernel->tunables.count; i++)
        coverage.sets[TRAIT_TUNABLE + i] = choice_bit(config->choice[i]);
    return coverage;
}

int coverage_gain(const Coverage *coverage, const Coverage *more)
{
    int gain = 0;
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        gain += __builtin_popcountll(more->sets[trait] & ~coverage->sets[trait]);
    return gain;
}

void coverage_add(Coverage *coverage, const Coverage *more)
{
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        coverage->sets[trait] |= more->sets[trait];
}

// Those that no layer that can be run requires.
static uint32_t idle_features(const Device *device)
{
    return BIT(FEATURE_DIFFERENT_WEIGHTS_TYPES) | BIT(FEATURE_CALIBRATION) | BIT(FEATURE_LOCAL) |
           BIT(FEATURE_ZERO_POINTS) |
           (device_has(device, CAPABILITY_FP16) ? BIT(FEATURE_FP16_EMULATION) : 0);
}

// Values with build options are left out, since the driver may have refused those.
static void add_tunable_gaps(const Coverage *coverage, const Kernel *kernel, Strings *gaps)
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
            if (plain && !(coverage->sets[TRAIT_TUNABLE + i] & choice_bit(choice)))
                strings_printf(gaps, "%s=%" PRId64, tunable->name, tunable->values.items[choice]);
        }
    }
}

void coverage_gaps(const Coverage *coverage, const Kernel *kernel, const Device *device,
                   Strings *gaps)
{
    const uint32_t *key = kernel->key.sets, layouts = BIT(LAYOUT_ANY) - 1;
    const struct {
        const char *prefix;
        const Names *names;
        uint32_t set;
    } promises[] = {
        [TRAIT_KIND] = {"", &kind_names, kernel->kinds},
        [TRAIT_FEATURE] = {"", &feature_names, key[KEY_FEATURES] & ~idle_features(device)},
        [TRAIT_INPUT_TYPE] = {"input type ", &type_names, key[KEY_INPUT_TYPES]},
        [TRAIT_OUTPUT_TYPE] = {"output type ", &type_names, key[KEY_OUTPUT_TYPES]},
        [TRAIT_INPUT_LAYOUT] = {"input layout ", &layout_names, key[KEY_INPUT_LAYOUTS] & layouts},
        [TRAIT_OUTPUT_LAYOUT] = {"output layout ", &layout_names,
                                 key[KEY_OUTPUT_LAYOUTS] & layouts},
    };
    for (size_t trait = 0; trait < COUNT_OF(promises); trait++)
        for (size_t bit = 0; bit < promises[trait].names->count; bit++)
            if (promises[trait].set & ~coverage->sets[trait] & BIT(bit))
                strings_printf(gaps, "%s%s", promises[trait].prefix,
                               promises[trait].names->names[bit]);
    add_tunable_gaps(coverage, kernel, gaps);
}
