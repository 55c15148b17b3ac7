// A layer's seeded random data, and the output that it must give. A Reference is one flat block
// without pointers, so it may lie in memory that processes share. It holds values in their logical
// order, so it serves every layout and padding of its layer.
#pragma once

#include "base/task.h"
#include "catalog/kernel.h"

typedef struct Reference Reference;

// The size of the block, which the caller provides, aligned as by malloc.
size_t reference_bytes(const Layer *layer);
// Draws the data and computes the output, on all cores. The layer may have layout=any. Fails when
// the task is cancelled, or for a layer with zero points.
bool reference_compute(Reference *reference, const Layer *layer, uint64_t seed, const Task *task,
                       Error *error);
// A kernel must be right on each data set. The reference itself is the first, and the others are
// for a layer that clips its output (see clipping.h). The functions below take any of them.
int reference_data_sets(const Reference *reference);
const Reference *reference_data_set(const Reference *reference, int position);
// Whether the two differ in nothing but layouts and padding, and so can share a reference.
bool reference_shared_by(const Layer *a, const Layer *b);

// For a buffer before BUFFER_SCRATCH of a concrete layer: its size, or 0 when the layer lacks it.
size_t reference_buffer_bytes(const Layer *layer, BufferId id, WeightsLayout weights_layout);
// What that buffer holds before a launch. The output is all reference_poison, except that with
// in_place its elements are the second input's; the kernel then gets it as both arguments.
void reference_fill_buffer(const Reference *reference, const Layer *layer, BufferId id,
                           WeightsLayout weights_layout, void *buffer);
// The byte that fills an output before a launch: NaNs, or an uncommon integer.
uint8_t reference_poison(DataType type);

// A buffer's values in logical order. The output's are not yet rounded to its type.
const float *reference_values(const Reference *reference, BufferId id);
// The RMS of the output before its activation.
double reference_rms(const Reference *reference);

// compare.c: compares a kernel's output with the reference: every element, on all cores and at
// about the speed of memory, so a trial and a winner get the same check.

typedef struct {
    int64_t wrong;           // elements beyond the tolerance, the unwritten ones included
    int64_t unwritten;       // elements that still hold the poison
    int64_t padding_written; // elements of the padding that no longer do
    double worst;            // the largest error as a share of its tolerance; 0 for right integers
    char message[256];       // names the first fault, with got and want; empty when there is none
} OutputErrors;

// `output` is the whole buffer of the concrete layer after one launch. `tolerance` is the kernel's
// in f32 (Plan.tolerance); layers with f16 have their own. Returns whether the output is right.
bool compare_output(const Reference *reference, const Layer *layer, const void *output,
                    double tolerance, OutputErrors *comparison);
