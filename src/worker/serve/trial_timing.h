// Times a trial's launches by the device's clock: batches of about a millisecond, after a warm-up.
#pragma once

#include "runtime/launches.h"
#include "worker/serve/bound_memory.h"
#include "worker/trial_result.h"

// Builds what timing needs, so that it isn't built while others wait for the device.
bool timing_get_ready(WorkerState *state, Error *error);
// Takes no new sample after `most_seconds`. The median and the spread are left to the parent.
// `restored` is NULL unless the steps change their own data. It is then restored, untimed, before
// each run of them.
bool timing_measure(WorkerState *state, const BuiltPlan *steps, const BoundMemory *restored,
                    const Effort *effort, double most_seconds, Timing *timing, Error *error);

// spin_kernel.c: a kernel that keeps the device busy while the host queues a batch of launches
// behind it. Builds it, the first time.
bool spin_kernel_get_ready(WorkerState *state, Error *error);
// Starts one that lasts about as long as the host needs to queue `launches`.
bool spin_kernel_start(WorkerState *state, size_t launches, cl_event *event, Error *error);
// Adjusts the next to how long the latest one lasted, and how long the host took.
void spin_kernel_learn(WorkerState *state, double blocked_us, double queueing_us);
void spin_kernel_free(WorkerState *state);
