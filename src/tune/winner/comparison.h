// Times a few configurations in alternation, so that whatever disturbs the device disturbs them
// alike.
#pragma once

#include "tune/run/item.h"

#define COMPARISON_EFFORT ((Effort){.samples = 5, .seconds = 0.005})

enum { COMPARISON_ROUNDS = 5, MOST_FINALISTS = 12 };

typedef struct {
    TuneConfig config;
    double times_us[COMPARISON_ROUNDS], spreads_us[COMPARISON_ROUNDS];
    bool failed;
    FinishedTrial failure; // when it failed
} Finalist;

typedef struct {
    Finalist finalists[MOST_FINALISTS];
    size_t count;
    int rounds;  // that all have completed
    size_t turn; // within the next round
} Comparison;

// Does nothing when the configuration is in already, or the comparison is full.
void comparison_add(Comparison *comparison, const TuneConfig *config);
// NULL when it isn't in.
const Finalist *comparison_find(const Comparison *comparison, const TuneConfig *config);
// What to time next; NULL when more rounds would tell nothing.
const TuneConfig *comparison_next(Comparison *comparison);
// The result of that. Takes over its strings.
void comparison_record(Comparison *comparison, FinishedTrial trial);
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
