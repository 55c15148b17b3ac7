// Which of a kernel's promises some test cases have exercised.
#pragma once

#include "catalog/config.h"

typedef enum {
    // What a key promises.
    TRAIT_KIND,
    TRAIT_FEATURE,
    TRAIT_INPUT_TYPE,
    TRAIT_OUTPUT_TYPE,
    TRAIT_INPUT_LAYOUT,
    TRAIT_OUTPUT_LAYOUT,
    // What else makes cases differ.
    TRAIT_ABSENT_FEATURE,
    TRAIT_MODE,
    TRAIT_ACTIVATION,
    TRAIT_TUNABLE, // the values of tunable N are TRAIT_TUNABLE + N
    TRAIT_COUNT = TRAIT_TUNABLE + MAX_TUNABLES,
} Trait;

// A zeroed one is empty.
typedef struct {
    uint64_t sets[TRAIT_COUNT];
} Coverage;

Coverage coverage_of(const Kernel *kernel, const Layer *layer, const Device *device,
                     const Config *config);
// How many traits of `more` are not in `coverage`.
int coverage_gain(const Coverage *coverage, const Coverage *more);
void coverage_add(Coverage *coverage, const Coverage *more);
// Adds what the manifest promises, and a layer could require on this device, but the coverage
// lacks: "dilation", "input layout byxf", "tile=64".
void coverage_gaps(const Coverage *coverage, const Kernel *kernel, const Device *device,
                   Strings *gaps);
