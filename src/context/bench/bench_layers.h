// A bench of layers under the context's settings: picks each layer's kernel, tunes it on a miss if
// the mode says so, and measures it.
#pragma once

#include "context/context.h"
#include "measure/bench.h"

typedef struct {
    Context *context; // only for the task's owner
    LayerList layers;
    PickRequest request;
    Bench bench;
    double budget_seconds;        // for tuning; 0 for the default
    struct TuneProgress **tuning; // see tune_missing

    struct Model *model; // that was open at the start, or NULL
    bool tunes;
} LayerBench;

// On the owner's thread: finds the device and picks the first kernels, so that most mistakes show
// at once.
bool layer_bench_prepare(LayerBench *job, Error *error);
bool layer_bench_run(LayerBench *job, Task *task, Error *error);
// On the owner's thread: gives the times to the context.
void layer_bench_keep_times(const LayerBench *job);
void layer_bench_free(LayerBench *job);
