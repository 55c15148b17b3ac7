// Which of a model's layers a cache has entries for, as clDNN or OpenVINO would look them up. Their
// keys hold layouts and padding that their own graph passes chose, which a model doesn't say, so
// each likely choice is tried and those that match are reported.
#pragma once

#include "cache/format/lookup.h"
#include "model/network.h"

typedef struct {
    const Cache *cache;
    CacheReader reader;
    int64_t units;
    const Network *network;
    Window *paddings; // for each flow, the most that the convolutions that read it have
} CacheCoverage;

typedef struct {
    Layer layer; // as it was guessed
    char *units, *key;
    const CacheEntry *entry; // the cache's
    Strings assumptions;
} CoverageMatch;

typedef VECTOR(CoverageMatch) CoverageMatches;

// The caller frees `paddings`.
CacheCoverage coverage_new(const Cache *cache, CacheReader reader, int64_t units,
                           const Network *network);
// One for each entry that some guess finds, the likeliest first.
CoverageMatches coverage_find(const CacheCoverage *coverage, const Step *step);
void coverage_matches_free(CoverageMatches *matches);
