// How the entries that take effect differ between two caches.
#pragma once

#include "cache/cache.h"

typedef struct {
    const CacheEntry *before, *after; // one is NULL for an entry that was added or removed
} Difference;

typedef VECTOR(Difference) Differences;

// Those in `after`'s order, then the removals. The caller frees the list.
Differences diff_caches(const Cache *before, const Cache *after);
