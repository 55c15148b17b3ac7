// Which of the journal's failures are facts about their configurations. A full disk, a missing
// linker, a killed worker and a driver's outage fail trials too, and nothing in one trial tells
// them from a kernel's fault. So a failure is tried again until it is confirmed.
#pragma once

#include "tune/run/item.h"

// What a journal line says of a failure, beyond the trial.
typedef enum {
    FAILURE_UNCONFIRMED,
    FAILURE_OF_UNKNOWN_SETTINGS, // a wrong result in a line without `environment`
    FAILURE_REPEATED,            // but an outage may last for any number of runs
    FAILURE_FINAL,
} FailureKind;

FailureKind retry_classify(const cJSON *line, double timeout_seconds);
// Takes over a resumed failure, after the item has its resumed successes. `passed_before` says
// that an earlier line has it as one.
void retry_resume(TuneItem *item, FinishedTrial trial, FailureKind kind, bool passed_before);
// NULL unless the configuration failed in an earlier run, and is open to be tried again.
Retry *retry_find(const TuneItem *item, const TuneConfig *config);
// Once the configuration has been tried again: decides the failures that waited for it.
void retry_conclude(TuneItem *item, const TuneConfig *config, bool confirmed);
