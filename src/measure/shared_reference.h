// A layer's reference (its data and right output) in memory that workers share, so that it is
// computed once and outlives them. It never changes, so threads may share it too.
#pragma once

#include "layer/layer.h"
#include "worker/wait.h"

typedef struct {
    int64_t id; // no other reference of this process has it
    int descriptor;
    size_t bytes;
} SharedReference;

enum { REFERENCE_DEFAULT_SEED = 1 };

// Computes on all cores, and so never while this process times a kernel on a CPU device. The layer
// may have layout=any.
SharedReference *shared_reference_new(const Layer *layer, uint64_t seed, const Wait *wait,
                                      Error *error);
// One of zeros, for the caller to fill through `block` and then unmap. `what` names it in errors.
SharedReference *shared_reference_map(const char *what, size_t bytes, char **block, Error *error);
void shared_reference_free(SharedReference *reference);
