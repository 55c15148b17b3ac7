// The worker's side of a trial. Its parent asks for one step at a time, each with its own deadline,
// and has the device to itself only for those that need it.
#pragma once

#include "worker/serve/session.h"

// Builds a plan, which starts a new trial.
Handler loaded_trial_build;
// Gives it a problem's buffers. While it answers `more_data`, asking again loads the next data set.
Handler loaded_trial_load;
// Launches it once into a poisoned output, after its prepare stages the first time.
Handler loaded_trial_launch;
// Checks the guard zones, the inputs and the output.
Handler loaded_trial_check;
// Times it, then launches it once more for a last check.
Handler loaded_trial_time;
void loaded_trial_free(Session *session);
