// Verifies and times one configuration for each of some sizes.
#pragma once

#include "measure/bench.h"
#include "problem/winners.h"

typedef struct {
    const char *name;
    const ProblemSize *size;
    ProblemChoice choice;
    bool is_named;         // the user chose the configuration
    BaselineTime baseline; // a time that regresses against it is taken again

    char *refusal; // why it can't be run or verified; whoever adds the row may set it
    bool done;     // it has a result
    TrialResult result;
    Strings remarks; // on what the check covers
} ProblemBenchRow;

typedef VECTOR(ProblemBenchRow) ProblemBenchRows;

// Chooses what runs. A size for which nothing can gets a refusal, but a bad request is an error.
// `request` may name a configuration, and its kernel is left to the caller.
bool problem_bench_choose(ProblemBenchRow *row, const Cache *cache, const Device *device,
                          const PickRequest *request, Error *error);
// Of `settings` it takes the device, the effort, the timeout and the seed. A cancelled run succeeds
// if it has timed a row.
bool problem_bench_run(ProblemBenchRows *rows, const Bench *settings, Task *task, Error *error);
void problem_bench_free(ProblemBenchRows *rows);
