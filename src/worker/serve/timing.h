// Times a sequence of launches by the device's clock. docs/execution.md explains the method.
#pragma once

#include "runtime/launches.h"
#include "worker/serve/session.h"
#include "worker/trial_result.h"

// Builds what timing needs, so that it isn't built while others wait for the device.
bool timing_get_ready(Session *session, Error *error);
// Takes no new sample after `most_seconds`. The median and the spread are left to the parent.
bool timing_measure(Session *session, const BuiltPlan *steps, const Effort *effort,
                    double most_seconds, Timing *timing, Error *error);
