// Verifies and times the kernels of a list of layers, and compares the times with the device's
// roofline and with a baseline.
#pragma once

#include "base/map.h"
#include "layer/list.h"
#include "measure/baseline.h"
#include "measure/roofline.h"
#include "select/pick.h"
#include "worker/pool.h"

typedef enum { ROOFLINE_LOAD, ROOFLINE_MEASURE, ROOFLINE_OFF } RooflineUse;

// Equal layers share one.
typedef struct {
    const char *name; // for the progress line
    Choice choice;
    BaselineTime baseline; // a time that regresses against it is taken again
    bool done;
    TrialResult result; // when done
} BenchTrial;

typedef struct {
    const NamedLayer *layer;
    Pick pick;
    size_t trial; // its position, when the pick has a kernel
    BaselineTime baseline;
    const TrialResult *result; // NULL until it is done
    bool regressed;
} BenchRow;

typedef struct {
    const Device *device;
    Effort effort;
    double timeout;
    uint64_t seed;
    Baseline *baseline; // or NULL
    double tolerance;   // the slowdown that it allows, as a share
    RooflineUse roofline_use;

    VECTOR(BenchRow) rows; // one for each layer
    VECTOR(BenchTrial) trials;
    Map trial_positions; // by choice_key

    int64_t failed, regressed; // rows
    double total_time_us;
    bool has_roofline;
    Roofline roofline;
    Strings notes;
} Bench;

// With every default, and no device yet.
Bench bench_new(void);
// Picks the layer's kernel. The layer must outlive the row.
bool bench_add_row(Bench *bench, const NamedLayer *layer, const Selector *selector,
                   const PickRequest *request, Error *error);
void bench_clear_rows(Bench *bench);
// Whether there is no baseline, or it has a time for one of the layers.
bool bench_baseline_applies(const Bench *bench, const LayerList *layers);
// A cancelled run succeeds if it has timed a layer.
bool bench_run(Bench *bench, Task *task, Error *error);
void bench_free(Bench *bench);

// A part of bench_run. After a failure, the trials that are done keep their results.
bool bench_run_trials(Bench *bench, WorkerPool *pool, Error *error);
