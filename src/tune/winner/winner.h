// Which candidate holds each variant of a layer, and what it takes to replace it.
//
// While a run searches, a trial that is faster beyond its spread takes over at once, so that the
// cache is good whenever the run dies. But what was in the cache before, or has won the final, is
// needs_comparison: only a comparison replaces it.
#pragma once

#include "tune/winner/comparison.h"
#include "tune/run/item.h"

BestConfig *best_of_variant(TuneItem *item, const Layer *variant);
// The best that selection will choose; else the fastest that is too slow to be stored; or NULL.
const BestConfig *best_of_item(const TuneItem *item);
// NULL when the candidate has had no trial.
FinishedTrial *item_trial(const TuneItem *item, const Candidate *candidate);
// Fills `fastest` with the fastest successes, in order, and returns how many.
size_t item_fastest_trials(const TuneItem *item, const FinishedTrial **fastest, size_t most);
bool best_is_clearly_beaten(const FinishedTrial *trial, const BestConfig *best);

// Takes over the trial's strings. Call untuned_review after the last.
void best_add_trial(TuneItem *item, FinishedTrial trial);

// These return false when there is nothing to hold a comparison for.
bool finalists_pick_challenge(TuneItem *item, Comparison *comparison);
bool finalists_pick(TuneItem *item, Comparison *comparison);
void best_apply_comparison(TuneItem *item, const Comparison *comparison);
