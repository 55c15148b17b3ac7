// What a tuning run has found.
#pragma once

#include "tune/progress.h"

typedef enum { ENDING_COMPLETE, ENDING_BUDGET, ENDING_STOPPED, ENDING_INTERRUPTED } TuneEnding;

typedef struct {
    char *device, *store_path, *journal_path;
    int64_t device_count;
    // Sums over the rows that have both a default's time and a winner; see TopTrial.
    double default_time_us, time_us, latest_us;
    double noise; // the winners' usual spread, as a share of their time
    bool noisy;
} GroupResult;

typedef struct {
    VECTOR(ItemProgress) items;
    VECTOR(GroupResult) groups;
    int64_t winners, failed, unreached; // items
    int64_t trials, workers;
    TuneEnding ending;
    double seconds, budget_seconds;
} TuneResult;

extern const Names tune_ending_names;

// Whether nothing passed for some item, or the budget ran out before any had a winner.
bool tune_result_is_failure(const TuneResult *result);
// Adds a later run, of other items on the same groups, and frees it.
void tune_result_join(TuneResult *result, TuneResult *later);
void tune_result_free(TuneResult *result);
