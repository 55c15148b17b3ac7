// A problem's winners: records in a cache file, one for each device, size and version of the
// problem.
#pragma once

#include "cache/edit/store_winners.h"
#include "cache/inspect/lint.h"
#include "problem/problem.h"

typedef struct {
    bool found; // there is one that can be used
    Config config;
    double time_us, spread_us;
    bool pinned;
    // NULL, or why a record no longer counts. One of another driver is found all the same.
    const char *stale;
} ProblemWinner;

// `cache` may be NULL.
ProblemWinner problem_find_winner(const Cache *cache, const ProblemSize *size,
                                  const Device *device);
// What a record has as its `layer`: the size's key and its fingerprint. The caller frees it.
char *problem_record_name(const ProblemSize *size);
// Beside a captured problem, this file says that a trial with the program's own options gave other
// bytes than the program did. Its kernel then has a race, so no winner is safe.
#define MISMATCH_FILE "%s.mismatch"
// Refuses a file that isn't a versioned cache, such as clDNN's, or some other JSON.
bool problem_check_cache(const Cache *cache, const char *path, Error *error);

// What runs: the winner, or else the default.
typedef struct {
    Config config;
    ProblemWinner winner;
} ProblemChoice;

// Fails when no configuration fits. The winner is set even then.
bool problem_choose(const Cache *cache, const ProblemSize *size, const Device *device,
                    ProblemChoice *choice, Error *error);
// Adds a finding if its winner is stale.
void problem_lint_winner(const Cache *cache, const ProblemSize *size, const Device *device,
                         Findings *findings);
