// An activation, or an integer type, hides a wrong sum wherever it clips or flattens. So such a
// layer is verified on more data sets, made from the drawn one, which between them bring every
// output to where a mistake shows. They take a launch each, and no second build.
#pragma once

#include "catalog/kernel.h"
#include "reference/dominant_taps.h"

enum { MAX_EXTRA_DATA_SETS = 2 + MAX_TAP_PATTERNS, F16_LARGEST = 65504 };

typedef struct {
    double least, most;
} Interval;

// A buffer's values become factor × value + shift.
typedef struct {
    double factor, shift;
} Rescaling;

typedef struct {
    Rescaling buffers[BUFFER_OUTPUT];
    // Unless rounding interferes, the output before its activation is the drawn one's times this.
    // 0 when it has to be computed.
    double output_factor;
    SumTarget target; // applied after the rescaling, if it has a pattern
} ExtraDataSet;

Interval interval_of(const float *values, int64_t count);
// The steepest slope: the most by which it magnifies an error.
double activation_gain(const Activation *activation);

// These two depend on the layer alone, so that the reference's size is known in advance.
int clipping_most_data_sets(const Layer *layer);
bool clipping_rescales(const Layer *layer, BufferId id);
// `drawn` has the extent of each buffer's values; the output's are from before the activation.
// Returns how many sets it takes.
int clipping_plan(const Layer *layer, const Interval drawn[BUFFER_SCRATCH],
                  ExtraDataSet sets[MAX_EXTRA_DATA_SETS]);
// The power of two that brings such values, or else their negatives, to where the activation
// responds.
double clipping_shrink(const Layer *layer, Interval values);
// Whether the activation is flat at both ends.
bool clipping_is_two_sided(const Activation *activation);
