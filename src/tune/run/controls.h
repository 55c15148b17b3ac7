// The exchange between a run and its progress: update go out, and the owner's controls come back.
#pragma once

#include "tune/run/run.h"

// On the run's own thread, without the mutex. Also passes on the notes, and reports the progress.
void controls_exchange(TuneRun *run, TuneProgress *progress);
