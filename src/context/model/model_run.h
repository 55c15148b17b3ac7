// A run of the open model: its tensor files, its verified plan, and its inferences in a worker.
#pragma once

#include "context/model/planning.h"
#include "model/run/check.h"
#include "model/run/compare.h"
#include "model/run/inference.h"

typedef struct {
    // What is asked for.
    Strings input_files, expected_files, output_files; // see model/run/tensor_files.h
    int64_t seed;                                      // of the inputs that have no file
    GraphSettings settings;
    OutputTolerance tolerance;
    bool default_tolerance;  // in place of that, the one for the network as it is run
    bool checks;             // every layer, even if the outputs match
    bool tunes;              // the layers that have no entry, first
    double budget_seconds;   // for that; 0 for a few seconds a layer
    TuneProgress **progress; // where that is shown

    // What came of it. With a layer that no kernel can take, there is no inference.
    Planning planning;
    NetworkSettings network_settings; // the model's, with the files' sizes and the inner outputs
    Array *inputs, *expected;         // for each of the network's ports
    size_t drawn;                     // inputs that are random
    Inference inference;
    OutputComparison *comparisons; // for each output that is expected
    bool differs;                  // any of those
    LayerCheck check;              // made on request, or when one differs
    Pool pool;
} ModelRun;

// On the context's thread, with every default.
ModelRun *model_run_new(Context *context, Error *error);
// Accepts NULL.
void model_run_free(ModelRun *run);
bool model_run_execute(ModelRun *run, Task *task, Error *error);
// On the context's thread, afterwards: a model that is still open without sizes takes the run's.
void model_run_keep_sizes(ModelRun *run);
