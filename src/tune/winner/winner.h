// Which configuration is the best of each variant of an item, and what it takes to replace it. The
// caller of each function holds the run's mutex.
#pragma once

#include "tune/run/item.h"
#include "tune/winner/comparison.h"

// choose_winner.c
//
// While a run searches, a trial that is faster beyond its spread becomes the best at once, so that
// the store is good whenever the run dies. But a best that was stored before the run, or has won
// the final comparison, is only replaced by another comparison.

BestConfig *best_of_variant(TuneItem *item, const TuneVariant *variant);
// Whether it has a time, and waits for nothing before it counts.
bool best_is_known(const BestConfig *best);
// The winner: the fastest that is stored; else the fastest that is too slow to be; or NULL.
const BestConfig *best_of_item(const TuneItem *item);
bool best_is_clearly_beaten(const FinishedTrial *trial, const BestConfig *best);
// Takes over the trial's strings. Call untuned_review after the last.
void best_add_trial(TuneItem *item, FinishedTrial trial);
void best_apply_comparison(TuneItem *item, const Comparison *comparison);

// pick_finalists.c: these return false when there is nothing to compare.

// A new trial against a best that only a comparison replaces.
bool finalists_pick_challenge(TuneItem *item, Comparison *comparison);
// The fastest trials, the bests and the default, at the end.
bool finalists_pick(TuneItem *item, Comparison *comparison);

// untuned.c
//
// A new entry hides the untuned choices: what would run if the run stored nothing. So it is stored
// only once those have been timed, and only if none is faster. One that the run doesn't search, or
// has no trial left for, is timed outside the search, and can't win.

bool untuned_includes(const TuneItem *item, const TuneConfig *config);
// The result of the baseline; NULL until it has been tried.
const FinishedTrial *untuned_default(const TuneItem *item);
// Gives the next one that must be timed, if any. `as_trial` says whether the search has trials
// left, and then whether this is one.
bool untuned_next(const TuneItem *item, TuneConfig *config, bool *as_trial);
// For one that was timed outside the search. Takes over the trial's strings.
void untuned_add_trial(TuneItem *item, FinishedTrial trial);
// Adds the baseline, and the choices that decide whether the winner, if any, is stored.
void untuned_add_finalists(const TuneItem *item, const BestConfig *winner, Comparison *comparison);
// Whether the trial keeps the best from being stored: it is faster beyond the noise, and the user
// hasn't named the best's kernel.
bool untuned_is_faster(const TuneItem *item, const FinishedTrial *trial, const BestConfig *best);
// Sets each best's verdict.
void untuned_review(TuneItem *item);
// Why the best isn't stored, or NULL if it is. The caller frees it.
char *untuned_refusal(const TuneItem *item, const BestConfig *best);
// For a BestToStore.
uint32_t untuned_defaults_beaten(const TuneItem *item, const BestConfig *best);
