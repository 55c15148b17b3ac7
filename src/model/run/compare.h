// Compares a model's output with the one that is expected.
#pragma once

#include "model/network.h"

// An element may be off by the sum of the four terms. The second and the third together never allow
// more than the second does for the largest element.
typedef struct {
    double absolute;
    double of_element; // times its expected magnitude
    double of_scale;   // times the magnitude of the elements like it: see compare.c
    double of_largest; // times the largest expected magnitude
    // For a quantised model, besides, some steps of the output, by how many tensors are rounded.
    // Without a step of its own, it has what 8 bits over the expected range would give.
    double roundings, step;
} OutputTolerance;

typedef struct {
    bool matches;
    double max_error; // infinite for another shape, and where only one side is finite
    // The element that is furthest off for what it is allowed. NOWHERE for another shape.
    int64_t place;
    double error, allowed;
    int64_t differing;                   // elements
    double rms_steps, allowed_rms_steps; // of a quantised model's errors
} OutputComparison;

typedef struct {
    int64_t argmax, not_finite; // argmax is NOWHERE when no element is finite
    double min, max;            // of the finite ones
} OutputSummary;

// For the least precise type that the network, or the file that it comes from, computes in.
OutputTolerance output_default_tolerance(const Network *network);
// For one of the network's outputs.
OutputTolerance output_tolerance_of(const Network *network, size_t output,
                                    OutputTolerance tolerance);
// A NaN matches a NaN, and an infinity the same infinity.
OutputComparison output_compare(const Array *got, const Array *wanted,
                                const OutputTolerance *tolerance);
// In a sentence, which the caller frees.
char *output_explain_mismatch(const Array *got, const Array *wanted,
                              const OutputComparison *result);
OutputSummary output_summarize(const Array *output);
