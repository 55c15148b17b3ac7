// Which candidate holds each variant of a layer, and what it takes to replace it.
//
// While a run searches, a trial that is faster beyond its spread takes over at once, so that the
// cache is good whenever the run dies. But what was in the cache before, or has won the final, is
// defended: only a contest replaces it.
#pragma once

#include "tune/run/comparison.h"
#include "tune/run/item.h"

Champion *standings_champion(Subject *subject, const Layer *variant);
// The champion that selection will choose; else the fastest that is too slow to be stored; or NULL.
const Champion *standings_leader(const Subject *subject);
// NULL when the candidate has had no trial.
Attempt *standings_attempt(const Subject *subject, const Candidate *candidate);
// Fills `fastest` with the fastest successes, in order, and returns how many.
size_t standings_fastest(const Subject *subject, const Attempt **fastest, size_t most);
bool standings_clearly_beats(const Attempt *attempt, const Champion *champion);

// Takes over the attempt's strings. Call untuned_admit after the last.
void standings_add(Subject *subject, Attempt attempt);

// These return false when there is nothing to hold a contest for.
bool standings_pick_duel(Subject *subject, Contest *contest);
bool standings_pick_final(Subject *subject, Contest *contest);
void standings_settle(Subject *subject, const Contest *contest);
