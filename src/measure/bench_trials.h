// Runs the trials of a bench. The pool builds and verifies several side by side; then they are
// timed one by one, with nothing else going on.
#pragma once

#include "measure/bench.h"
#include "worker/pool.h"

// After a failure, those that are done keep their results.
bool bench_run_trials(Bench *bench, WorkerPool *pool, Error *error);
