// Brings a run's bests to the cache.
#pragma once

#include "tune/run/run.h"

// On the run's own thread, without the mutex. A file that can't be written fails the run.
void store_bests(TuneRun *run, bool at_end);
