// Compares a kernel's output with the reference: every element, on all cores and at about the speed
// of memory, so a trial and a winner get the same check.
#pragma once

#include "reference/reference.h"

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
