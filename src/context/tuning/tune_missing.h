// Tuning on behalf of another job: `bench` and `run` do it on a miss, in mode tune-and-cache.
#pragma once

#include "base/task.h"
#include "context/context.h"
#include "tune/progress.h"

// On the job's thread. Tunes the layers on the current device, and stores the winners in the
// current cache. With no budget, it takes a few seconds for each distinct layer. A layer that gets
// no winner is noted, and is no error. `*shown`, which belongs to the task's owner and may be NULL,
// is replaced by the run's progress.
bool tune_missing(Task *task, Context *context, TuneProgress **shown, const LayerList *layers,
                  double budget_seconds, Error *error);
