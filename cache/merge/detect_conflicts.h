// Merges the values that several caches hold at one address: decides whether they conflict, and
// resolves a conflict by a pick or a policy.
#pragma once

#include "cache/format/kernel_sources.h"

typedef enum { POLICY_FAIL, POLICY_FIRST, POLICY_LAST, POLICY_FASTEST } MergePolicy;

typedef enum {
    ROW_CONFLICT, // the sides disagree, and nothing has settled it
    ROW_SETTLED,  // they disagree, and a pick or a policy has settled it
    ROW_CLEAN,    // added, removed, changed on one side, or merged
} RowState;

enum { NO_SIDE = -1 };

// An address at which the sides aren't all the same. cache_find gives each side's entry.
typedef struct {
    CacheAddress address;
    RowState state;
    int side;    // the one that was picked, or that a policy took; else NO_SIDE
    char *value; // the result, as JSON; NULL when there is none, or in a conflict
} MergeRow;

// One cache's entry at the address.
typedef struct {
    const Cache *cache;
    const CacheEntry *entry; // NULL when it has none
} SideEntry;

typedef struct {
    const SideEntry *sides;
    size_t count;
    const SideEntry *base; // NULL unless the merge is three-way
    // What settles a disagreement: this side, or with NO_SIDE the policy.
    int pick;
    MergePolicy policy;
    const KernelSources *sources; // may be NULL
} EntryMerge;

// Sets the row's state, side and value.
void merge_entry(const EntryMerge *merging, MergeRow *row);
