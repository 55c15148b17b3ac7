// Counting a cache's entries.
#pragma once

#include "cache/cache.h"

typedef struct {
    const char *name; // "" where there is none; it lives as long as the cache
    int64_t entries, shadowed;
} EntryCount;

typedef VECTOR(EntryCount) EntryCounts;

typedef struct {
    int64_t entries, shadowed, conflicting, malformed, keys, hashes;
    EntryCounts by_units;           // in the order of their numbers
    EntryCounts by_kind, by_kernel; // the largest first
} CacheStats;

CacheStats cache_stats(const Cache *cache);
void cache_stats_free(CacheStats *stats);
