// SeedRuns a strategy against a recorded space, many times, to see how surely it finds the best.
#pragma once

#include "base/task.h"
#include "tune/journal/recording.h"
#include "tune/search/search.h"

typedef struct {
    Strategy strategy;
    uint64_t first_seed;
    size_t seeds;
    size_t trials;    // of each run
    size_t workers;   // so many trials are in flight, as on a machine with that many cores
    double tolerance; // a run succeeds when its best is within this share of the space's
    bool blind;       // it doesn't start from the kernel's default, as `tune` does
} Replay;

typedef struct {
    double success_share;
    double median_gap, worst_gap; // of a run's best over the space's, as a share
} ReplayResult;

// The time of the fastest point; 0 when all failed, and then there is nothing to replay.
double replay_best_us(const Recording *recording);
// No other layer's results help the search.
ReplayResult replay_run(const Recording *recording, const Replay *replay, const Task *task);
