// A problem's buffers and images on the device, set as its kernels' arguments.
#pragma once

#include "runtime/launches.h"
#include "worker/memory_plan.h"
#include "worker/serve/state.h"

typedef struct BoundMemory BoundMemory;

// The request has a MemoryPlan, and the descriptor of its block.
BoundMemory *bound_memory_new(WorkerState *state, const Message *request, const BuiltPlan *steps,
                              Error *error);
// Both accept NULL.
void bound_memory_free(BoundMemory *bound);
bool bound_memory_needs_restoring(const BoundMemory *bound);

// Before a launch that is checked: all that a kernel may write gets its first content, except that
// plain scratch buffers are cleared only the first time.
bool bound_memory_reset(WorkerState *state, const BoundMemory *bound, bool first, Error *error);
// Before a launch that is timed: the same for what the kernels both read and change.
bool bound_memory_restore(WorkerState *state, const BoundMemory *bound, Error *error);
// Checks the guard zones, the inputs and the outputs. A wrong result is an ERROR_INPUT.
bool bound_memory_check(WorkerState *state, const BoundMemory *bound, cJSON *answer, Error *error);

// check_arguments.c: compares the arguments of one launch with its kernel's parameters, as far as
// the driver describes them.
bool arguments_suit_kernel(const BuiltLaunch *step, const Argument *arguments, size_t count,
                           const MemoryPlan *plan, Error *error);
