// Starts, interrupts and joins the threads that do a run's work, each through a worker of its own.
#pragma once

#include "tune/run/run.h"

void crew_start(Run *run);
// With the run's mutex held: ends the work in hand on the subject or, for NULL, all work.
void crew_abort(Run *run, const Subject *subject);
// With the run's mutex held.
bool crew_is_active(const Run *run);
void crew_join(Run *run);
