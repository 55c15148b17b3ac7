// Shares a run's budget. Every item first gets one verified entry; then trials go where the time
// is; and the finals start early enough to end within the budget. The caller of each function holds
// the run's mutex.
#pragma once

#include "tune/run/run.h"
#include "tune/winner/comparison.h"

typedef enum {
    WORK_REFERENCE,
    WORK_TRIAL,
    WORK_UNTUNED, // times an untuned choice outside the search
    WORK_COMPARISON,
    WORK_ASK_AGAIN,
    WORK_WAIT, // until another thread has finished something
    WORK_NONE, // the group's items are all done
} WorkKind;

typedef struct {
    WorkKind kind;
    TuneItem *item;
    TuneConfig config; // to try next
    Effort effort;
    Comparison comparison;

    // Of the configuration, for batch_run.
    TrialStatus failed_before; // in the journal; TRIAL_OK when it didn't
    bool was_confirmed;        // and more than once

    // From batch_run.
    bool suspect; // it may have frozen the machine
    bool finished, confirms_failure;
    TrialResult result;
    double seconds; // its share of the batch's
} Work;

// The most urgent work on an item that the thread doesn't hold yet.
Work schedule_next(TuneRun *run, const TuneThread *thread);
// Accounts for a trial that best_add_trial has just taken.
void schedule_count_trial(TuneRun *run, TuneItem *item, const TrialResult *result, double seconds);
// Takes back a trial that got no result, for another thread.
void schedule_return_trial(TuneItem *item, const TuneConfig *config);
// Closes an item none of whose trials has passed, with the cause.
void schedule_fail_item(TuneItem *item);
// Opens the finals when they are due.
void schedule_watch_clock(TuneRun *run);
void schedule_extend(TuneRun *run, double budget_seconds);

// The item's share of the rest of the budget, relative to the others'.
double schedule_weight(const TuneItem *item);
// How many more trials it may get, as far as is known; infinite when only time limits it.
double schedule_trials_left(const TuneRun *run, const TuneItem *item);

// batch.c: has the target evaluate one thread's work, and journals the results.

// Without the run's mutex. `setup` has all but the evaluations. Each work's `config` is tried once,
// and then it is `finished`, with a `result` to free. Fails as the target's evaluate does, which
// may leave some finished.
bool batch_run(TuneRun *run, const TrialBatch *setup, Work *works, size_t count, Error *error);
