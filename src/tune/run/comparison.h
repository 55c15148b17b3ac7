// Times a few candidates in alternation, so that whatever disturbs the device disturbs them alike.
#pragma once

#include "tune/targets/candidate.h"

enum { CONTEST_ROUNDS = 5, MOST_CONTESTANTS = 12 };

typedef struct {
    Candidate candidate;
    double times_us[CONTEST_ROUNDS], spreads_us[CONTEST_ROUNDS];
    bool failed;
    TrialResult failure; // when it failed
} Contestant;

typedef struct {
    Contestant contestants[MOST_CONTESTANTS];
    size_t count;
    int rounds; // that all have completed
} Contest;

// Does nothing when the candidate is in already, or the contest is full.
void contest_enter(Contest *contest, const Candidate *candidate);
// NULL when it isn't in.
const Contestant *contest_find(const Contest *contest, const Candidate *candidate);
// Fails as trial_run does. The rounds completed until then still count.
bool contest_run(Contest *contest, const Rig *rig, Error *error);
// Whether enough rounds were completed to tell anything.
bool contest_is_decided(const Contest *contest);
void contest_free(Contest *contest);

// For a decided contest, and contestants that didn't fail.
double contest_time_us(const Contest *contest, const Contestant *contestant);
// Within rounds or between them, whichever is larger.
double contest_spread_us(const Contest *contest, const Contestant *contestant);
// Whether the challenger is faster beyond the noise.
bool contest_beats(const Contest *contest, const Contestant *challenger, const Contestant *holder);
