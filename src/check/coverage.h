// Which of a kernel's promises some test cases have exercised.
#pragma once

#include "catalog/config.h"

typedef enum {
    // What a key promises.
    COVERED_KIND,
    COVERED_FEATURE,
    COVERED_INPUT_TYPE,
    COVERED_OUTPUT_TYPE,
    COVERED_INPUT_LAYOUT,
    COVERED_OUTPUT_LAYOUT,
    // What else makes cases differ.
    COVERED_ABSENT_FEATURE,
    COVERED_MODE,
    COVERED_ACTIVATION,
    COVERED_TUNABLE, // the values of tunable N are COVERED_TUNABLE + N
    COVERED_COUNT = COVERED_TUNABLE + MAX_TUNABLES,
} CoverageGroup;

// A zeroed one is empty.
typedef struct {
    uint64_t sets[COVERED_COUNT];
} KernelCoverage;

KernelCoverage coverage_of(const Kernel *kernel, const Layer *layer, const Device *device,
                           const Config *config);
// How many traits of `more` are not in `coverage`.
int coverage_gain(const KernelCoverage *coverage, const KernelCoverage *more);
void coverage_add(KernelCoverage *coverage, const KernelCoverage *more);
// Adds what the manifest promises, and a layer could require on this device, but the coverage
// lacks: "dilation", "input layout byxf", "tile=64".
void coverage_gaps(const KernelCoverage *coverage, const Kernel *kernel, const Device *device,
                   Strings *gaps);
