// What selection would use if the run stored nothing, and whether a winner may take its place.
//
// A new entry hides the choice by priority, and any that comes from the offline cache or from
// another layer. So it is stored only once those have been timed, and only if none is faster. One
// that the run doesn't search, or has no trial left for, is timed as a comparison: it can't win.
#pragma once

#include "tune/run/comparison.h"
#include "tune/run/item.h"

// For a prepared subject, once it has its incumbents.
void untuned_find(Subject *subject, const TuneRequest *request);
bool untuned_includes(const Subject *subject, const Candidate *candidate);
// The time of the baseline; 0 when it failed or hasn't been timed.
double untuned_default_us(const Subject *subject);

// Gives the next one that must be timed, if any. `as_trial` says whether the search has trials
// left, and then whether this is one.
bool untuned_next(const Subject *subject, Candidate *candidate, bool *as_trial);
// Takes over the attempt's strings.
void untuned_add_comparison(Subject *subject, Attempt attempt);
// NULL when the candidate has had no comparison.
Attempt *untuned_comparison(const Subject *subject, const Candidate *candidate);
// Enters the baseline, and the comparisons that decide whether the leader, if any, is stored.
void untuned_enter(const Subject *subject, const Champion *leader, Contest *contest);

// Whether the attempt keeps the champion out of the cache: it is faster beyond the noise, and the
// user hasn't named the champion's kernel.
bool untuned_prevails(const Subject *subject, const Attempt *attempt, const Champion *champion);
// Sets each champion's admission.
void untuned_admit(Subject *subject);
// Why the champion isn't stored, or NULL if it is. The caller frees it.
char *untuned_refusal(const Champion *champion);
// The `compared` of the champion's record. The caller deletes it.
cJSON *untuned_compared(const Subject *subject, const Champion *champion);
