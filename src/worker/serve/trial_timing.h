// Times a trial's launches by the device's clock: batches of about a millisecond, after a warm-up.
#pragma once

#include "runtime/launches.h"
#include "worker/serve/state.h"
#include "worker/trial_result.h"

// Builds what timing needs, so that it isn't built while others wait for the device.
bool timing_get_ready(WorkerState *state, Error *error);
// Takes no new sample after `most_seconds`. The median and the spread are left to the parent.
bool timing_measure(WorkerState *state, const BuiltPlan *steps, const Effort *effort,
                    double most_seconds, Timing *timing, Error *error);
