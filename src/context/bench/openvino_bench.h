// The times of OpenVINO's layers on a real GPU, as they are or with another kernel or index.
#pragma once

#include "context/openvino.h"
#include "measure/bench.h"

typedef struct {
    const OvLayer *layer; // with the current cache
    const OvLayer *timed; // the same, or the alternative; NULL when it has failed
    const char *status;   // "ok", "unusable", "wrong", "failed" or "untimed"
    char *reason;         // unless it is ok
    char *spec;           // by which a baseline knows it: its key, or its type and output
    int64_t index;
    double flops; // 0 if unknown
    BaselineTime baseline;
    bool regressed;
} OvBenchRow;

typedef struct {
    OvCompilation *compilation; // which hasn't run
    Strings arguments;          // rows, or "all"
    PickRequest request;
    // Of it, the options, the counts and the notes.
    Bench bench;
    bool has_duration;

    VECTOR(OvBenchRow) rows;
    VECTOR(OvCompiled *) further; // compiles that the rows point into
} OvBench;

// Refuses a simulated device.
bool openvino_bench_prepare(OvBench *job, Context *context, Error *error);
// On any thread.
bool openvino_bench_run(OvBench *job, Task *task, Error *error);
// On the owner's thread: gives the times to the context.
void openvino_bench_keep_times(const OvBench *job, Context *context);
void openvino_bench_free(OvBench *job);
// As compilation_run, but no other tunescope times anything on its GPU meanwhile.
bool compilation_run_alone(OvCompilation *compilation, Task *task, Error *error);
