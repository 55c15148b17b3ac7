// Making one value of the values that several caches hold at an address.
#pragma once

#include "cache/merge/merge.h"

// One cache's entry at the address.
typedef struct {
    const Cache *cache;
    const CacheEntry *entry; // NULL when it has none
} Holding;

typedef struct {
    const Holding *sides;
    size_t count;
    const Holding *base; // NULL unless the merge is three-way
    // What settles a disagreement: this side, or with NO_SIDE the policy.
    int pick;
    MergePolicy policy;
    const KernelSources *sources; // may be NULL
} Dispute;

// Sets the row's state, side and value.
void merge_entry(const Dispute *dispute, MergeRow *row);
