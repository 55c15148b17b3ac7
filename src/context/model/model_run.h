// A run of the open model: its tensor files, its verified plan, and its inferences in a worker.
#pragma once

#include "context/model/planning.h"
#include "model/run/compare.h"
#include "model/run/inference.h"

typedef struct {
    // What is asked for.
    Strings input_files, expected_files, output_files; // see model/run/tensor_files.h
    int64_t seed;                                      // of the inputs that have no file
    GraphSettings settings;
    OutputTolerance tolerance;
    bool tunes;              // the layers that have no entry, first
    double budget_seconds;   // for that; 0 for a few seconds a layer
    TuneProgress **progress; // where that is shown

    // What came of it. With a layer that no kernel can take, there is no inference.
    Planning planning;
    Array *inputs, *expected; // for each of the network's ports
    size_t drawn;             // inputs that are random
    Inference inference;
    Pool pool;
} ModelRun;

// On the context's thread, with every default but the tolerance.
ModelRun *model_run_new(Context *context, Error *error);
// Accepts NULL.
void model_run_free(ModelRun *run);
bool model_run_execute(ModelRun *run, Task *task, Error *error);
