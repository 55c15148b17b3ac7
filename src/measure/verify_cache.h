// Runs a cache's entries again, to find those that are wrong, broken or slower than they say.
#pragma once

#include "cache/cache.h"
#include "measure/candidate.h"

typedef enum {
    VERIFIED_NOT_YET,
    VERIFIED_OK,
    VERIFIED_WRONG,
    VERIFIED_BROKEN,
    VERIFIED_SLOWER,
    VERIFIED_RESULT_COUNT,
} VerifiedResult;

// One of the device's records, or an entry that was set by hand.
typedef struct {
    char *key, *spec, *kernel;
    int64_t index;
    double recorded_us, recorded_spread_us; // 0 when it was never timed
    bool stale;
    Layer layer;
    Candidate candidate;
    size_t group; // the first entry that can share its reference
    // A problem's winner is left unchecked, for a caller that has the problem to set the rest.
    bool is_problem;
    const void *problem_size;

    VerifiedResult result;
    char *reason; // why it is wrong or broken
    bool ran;
    TrialResult trial; // if it ran
} VerifiedEntry;

typedef struct {
    const Catalog *catalog;
    const Device *device;
    Strings kernels; // shell patterns; empty for all
    double timeout_seconds;
    double tolerance; // the share by which an entry may be slower, besides the noise

    VECTOR(VerifiedEntry) entries;
    int64_t counts[VERIFIED_RESULT_COUNT];
    int64_t stale, other_devices;
} CacheVerification;

extern const Names verified_result_names;

// Fills in the entries and the counts. A cancelled verification succeeds with what it has, and
// one that fails keeps it too.
bool verify_cache(CacheVerification *verification, const Cache *cache, Task *task, Error *error);
// Takes the counts again.
void cache_verification_count(CacheVerification *verification);
// Whether none is wrong, broken or slower.
bool cache_verification_passed(const CacheVerification *verification);
void cache_verification_free(CacheVerification *verification);
