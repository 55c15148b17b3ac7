// Starts, interrupts and joins the threads that do a run's work, each through a worker of its own.
#pragma once

#include "tune/run/run.h"

void threads_start(TuneRun *run);
// With the run's mutex held: ends the work in thread on the item or, for NULL, all work.
void threads_abort(TuneRun *run, const TuneItem *item);
// With the run's mutex held.
bool threads_is_active(const TuneRun *run);
void threads_join(TuneRun *run);
