// Has the target evaluate one thread's work, and journals the results.
#pragma once

#include "tune/run/schedule.h"

// Without the run's mutex. `setup` has all but the evaluations. Each work's `config` is tried once,
// and then it is `finished`, with a `result` to free. Fails as the target's evaluate does, which
// may leave some finished.
bool batch_run(TuneRun *run, const TrialBatch *setup, Work *works, size_t count, Error *error);
