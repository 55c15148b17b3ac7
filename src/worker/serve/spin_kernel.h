// A kernel that keeps the device busy while the host queues a batch of launches behind it.
#pragma once

#include "worker/serve/state.h"

// Builds it, the first time.
bool spin_kernel_get_ready(WorkerState *state, Error *error);
// Starts one that lasts about as long as the host needs to queue `launches`.
bool spin_kernel_start(WorkerState *state, size_t launches, cl_event *event, Error *error);
// Adjusts the next to how long the latest one lasted, and how long the host took.
void spin_kernel_learn(WorkerState *state, double blocked_us, double queueing_us);
void spin_kernel_free(WorkerState *state);
