// Shares a run's budget. Every layer first gets one verified entry; then trials go where the
// network's time is; and the finals are held in time to end within the budget. The caller of each
// function holds the run's mutex.
#pragma once

#include "tune/winner/comparison.h"
#include "tune/run/run.h"

typedef enum {
    WORK_REFERENCE,
    WORK_TRIAL,
    WORK_UNTUNED,
    WORK_COMPARISON,
    WORK_ASK_AGAIN,
    WORK_WAIT, // until another thread has finished something
    WORK_NONE, // the group's layers are all done
} WorkKind;

typedef struct {
    WorkKind kind;
    TuneItem *item;
    Candidate candidate; // of a trial or a untuned
    Effort effort;
    Comparison comparison;
} Work;

Work schedule_next(TuneRun *run, const TuneThread *thread);
// Accounts for a trial that best_add_trial has just taken.
void schedule_count_trial(TuneRun *run, TuneItem *item, const TrialResult *result, double seconds);
// Takes back a trial that got no result, for another thread.
void schedule_return_trial(TuneItem *item, const Candidate *candidate);
// Closes a item none of whose trials has passed, with the cause.
void schedule_fail_item(TuneItem *item);
// Opens the finals when they are due.
void schedule_watch_clock(TuneRun *run);
void schedule_extend(TuneRun *run, double budget_seconds);

// The layer's next on the rest of the budget, relative to the others'.
double schedule_weight(const TuneItem *item);
// How many more trials it may get, as far as is known; infinite when only time limits it.
double schedule_trials_left(const TuneRun *run, const TuneItem *item);
