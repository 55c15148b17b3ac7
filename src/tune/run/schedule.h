// Shares a run's budget. Every layer first gets one verified entry; then trials go where the
// network's time is; and the finals are held in time to end within the budget. The caller of each
// function holds the run's mutex.
#pragma once

#include "tune/run/comparison.h"
#include "tune/run/run.h"

typedef enum {
    WORK_REFERENCE,
    WORK_TRIAL,
    WORK_COMPARISON,
    WORK_CONTEST,
    WORK_ASK_AGAIN,
    WORK_WAIT, // until another hand has finished something
    WORK_NONE, // the site's layers are all done
} WorkKind;

typedef struct {
    WorkKind kind;
    Subject *subject;
    Candidate candidate; // of a trial or a comparison
    Effort effort;
    Contest contest;
} Work;

Work schedule_next(Run *run, const Hand *hand);
// Accounts for a trial that standings_add has just taken.
void schedule_count_trial(Run *run, Subject *subject, const TrialResult *result, double seconds);
// Takes back a trial that got no result, for another hand.
void schedule_return_trial(Subject *subject, const Candidate *candidate);
// Closes a subject none of whose trials has passed, with the cause.
void schedule_fail_subject(Subject *subject);
// Opens the finals when they are due.
void schedule_watch_clock(Run *run);
void schedule_extend(Run *run, double budget_seconds);

// The layer's claim on the rest of the budget, relative to the others'.
double schedule_weight(const Subject *subject);
// How many more trials it may get, as far as is known; infinite when only time limits it.
double schedule_trials_left(const Run *run, const Subject *subject);
