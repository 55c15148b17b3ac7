// Verifies and times a list of chosen kernels. A pool of workers builds and verifies them side by
// side; then they are timed one by one, with nothing else going on.
#pragma once

#include "measure/baseline.h"
#include "select/selector.h"

typedef struct {
    const char *name; // for the progress line
    Choice choice;
    BaselineTime baseline; // a time that regresses against it is taken again
    bool done;
    TrialResult result; // when done; the caller frees it
} Measurement;

typedef struct {
    Worker **workers;
    size_t worker_count;
    uint64_t seed;
    Effort effort;
    double timeout;
    Task *task;
} Bench;

// After a failure, those that are done keep their results.
bool measure_all(const Bench *bench, Measurement *measurements, size_t count, Error *error);
