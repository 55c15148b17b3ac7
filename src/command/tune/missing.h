// Tuning on behalf of another job: `bench` and `run` do it on a miss, in mode tune-and-cache.
#pragma once

#include "base/task.h"
#include "command/command.h"
#include "layer/list.h"

// On the job's thread. Tunes the layers on the current device, and stores the winners in the
// current cache. With no budget, it takes a few seconds for each distinct layer. A layer that gets
// no winner is noted, and is no error.
bool tune_missing(Task *task, Workspace *workspace, const LayerList *layers, double budget_seconds,
                  Error *error);
