// The state of a running `bench`, shared by its work and its report.
#pragma once

#include "command/run/measure.h"
#include "command/run/pick.h"
#include "measure/roofline.h"
#include "model/model.h"

typedef enum { ROOFLINE_RECALL, ROOFLINE_MEASURE, ROOFLINE_OFF } RooflineUse;

typedef struct {
    Pick pick;
    size_t measurement; // when it has a kernel; equal layers share one
    BaselineTime baseline;
} BenchRow;

typedef struct {
    Workspace *workspace; // only for the main thread
    const Device *device;
    Model *model; // that was open at the start, or NULL
    LayerList layers;
    PickWish wish;
    char *kernel, *config; // the wish's
    VECTOR(BenchRow) rows; // one for each layer
    VECTOR(Measurement) measurements;
    Map measured; // their positions, by times_key
    Bench bench;

    bool tunes; // the layers without an entry, first
    double budget_seconds;
    Baseline *baseline; // or NULL
    double tolerance;
    RooflineUse roofline_use;
    bool has_roofline;
    Roofline roofline;
    Strings notes;
} BenchJob;

// The job's `finish`.
bool bench_report(Workspace *workspace, void *state, Outcome *outcome, Error *error);
