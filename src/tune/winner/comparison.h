// Times a few candidates in alternation, so that whatever disturbs the device disturbs them alike.
#pragma once

#include "measure/candidate.h"

enum { COMPARISON_ROUNDS = 5, MOST_FINALISTS = 12 };

typedef struct {
    Candidate candidate;
    double times_us[COMPARISON_ROUNDS], spreads_us[COMPARISON_ROUNDS];
    bool failed;
    TrialResult failure; // when it failed
} Finalist;

typedef struct {
    Finalist finalists[MOST_FINALISTS];
    size_t count;
    int rounds; // that all have completed
} Comparison;

// Does nothing when the candidate is in already, or the comparison is full.
void comparison_add(Comparison *comparison, const Candidate *candidate);
// NULL when it isn't in.
const Finalist *comparison_find(const Comparison *comparison, const Candidate *candidate);
// Fails as trial_run does. The rounds completed until then still count.
bool comparison_run(Comparison *comparison, const TrialContext *rig, Error *error);
// Whether enough rounds were completed to tell anything.
bool comparison_is_decided(const Comparison *comparison);
void comparison_free(Comparison *comparison);

// For a decided comparison, and finalists that didn't fail.
double comparison_time_us(const Comparison *comparison, const Finalist *finalist);
// Within rounds or between them, whichever is larger.
double comparison_spread_us(const Comparison *comparison, const Finalist *finalist);
// Whether the challenger is faster beyond the noise.
bool comparison_beats(const Comparison *comparison, const Finalist *challenger,
                      const Finalist *current);
