// Runs a strategy against a recorded space, many times, to see how surely it finds the best.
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
    Strategy strategy;
    double success_share;
    double median_gap, worst_gap; // of a run's best over the space's, as a share
} ReplayResult;

// What to replay on each space of some files.
typedef struct {
    Strings paths;
    uint32_t strategies; // a bit for each
    double share;        // of a space's points that a run may try
    Replay replay;       // all but its strategy and trials
} ReplayRequest;

typedef struct {
    const Recording *recording;
    int64_t trials, near_best;
    double best_us;
    const RecordedPoint *usual; // the kernel's default, or NULL
    VECTOR(ReplayResult) results;
} ReplayedSpace;

typedef struct {
    Recordings recordings;
    VECTOR(ReplayedSpace) spaces;
    Strings notes;
} ReplayReport;

// Free the report after a failure too.
bool replay_files(const ReplayRequest *request, Task *task, ReplayReport *report, Error *error);
void replay_report_free(ReplayReport *report);
// The time of the fastest point; 0 when all failed, and then there is nothing to replay.
double replay_best_us(const Recording *recording);
// No other item's results help the search.
ReplayResult replay_run(const Recording *recording, const Replay *replay, const Task *task);
