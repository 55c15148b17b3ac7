// The exchange between a run and its board: news go out, and the owner's wishes come back.
#pragma once

#include "tune/run/run.h"

// On the run's own thread, without the mutex. Also passes on the notes, and reports the progress.
void publish_exchange(Run *run, TuneProgress *board);
