// What selection would use if the run stored nothing, and whether a winner may take its place.
//
// A new entry hides the choice by priority, and any that comes from the offline cache or from
// another layer. So it is stored only once those have been timed, and only if none is faster. One
// that the run doesn't search, or has no trial left for, is timed as a untuned: it can't win.
#pragma once

#include "tune/winner/comparison.h"
#include "tune/run/item.h"

// For a prepared item, once it has its incumbents.
void untuned_find(TuneItem *item, const TuneRequest *request);
bool untuned_includes(const TuneItem *item, const Candidate *candidate);
// The time of the baseline; 0 when it failed or hasn't been timed.
double untuned_default_us(const TuneItem *item);

// Gives the next one that must be timed, if any. `as_trial` says whether the search has trials
// left, and then whether this is one.
bool untuned_next(const TuneItem *item, Candidate *candidate, bool *as_trial);
// Takes over the trial's strings.
void untuned_add_trial(TuneItem *item, FinishedTrial trial);
// NULL when the candidate has had no untuned.
FinishedTrial *untuned_trial(const TuneItem *item, const Candidate *candidate);
// Enters the baseline, and the untuned_trials that decide whether the leader, if any, is stored.
void untuned_add_finalists(const TuneItem *item, const BestConfig *leader, Comparison *comparison);

// Whether the trial keeps the best out of the cache: it is faster beyond the noise, and the
// user hasn't named the best's kernel.
bool untuned_is_faster(const TuneItem *item, const FinishedTrial *trial, const BestConfig *best);
// Sets each best's verdict.
void untuned_review(TuneItem *item);
// Why the best isn't stored, or NULL if it is. The caller frees it.
char *untuned_refusal(const BestConfig *best);
// The `compared` of the best's record. The caller deletes it.
cJSON *untuned_compared(const TuneItem *item, const BestConfig *best);
