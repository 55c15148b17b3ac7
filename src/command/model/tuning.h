// What tuning a model adds to tuning its layers: the variants that fit together are tried
// first, and the reorders that the final plan inserts are tuned last.
#pragma once

#include "command/workspace.h"
#include "context/planning.h"
#include "tune/tuner.h"

typedef struct {
    Planning planning;
    bool with_reorders;     // the request is the plain one for all the layers
    double reorder_seconds; // taken from the request's budget; 0 when that has no limit
} ModelTuning;

// On the main thread, before the request gets its progress. NULL unless a model is open, and the
// request runs on the device in use.
ModelTuning *model_tuning_new(Workspace *workspace, const Invocation *invocation,
                              TuneRequest *request);
// Accepts NULL.
void model_tuning_free(ModelTuning *tuning);
// As request_run. The reorders join the report's layers.
bool model_tuning_run(ModelTuning *tuning, TuneRequest *request, Task *task, TuneProgress *progress,
                      cJSON *report, Error *error);
