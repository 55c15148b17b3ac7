// Merging caches, entry by entry, into the text of the first.
#pragma once

#include "cache/format/kernel_sources.h"

typedef enum { POLICY_FAIL, POLICY_FIRST, POLICY_LAST, POLICY_FASTEST } MergePolicy;

typedef enum {
    ROW_CONFLICT, // the sides disagree, and nothing has settled it
    ROW_SETTLED,  // they disagree, and a pick or a policy has settled it
    ROW_CLEAN,    // added, removed, changed on one side, or united
} RowState;

enum { NO_SIDE = -1 };

// An address at which the sides aren't all the same. cache_find gives each side's entry.
typedef struct {
    CacheAddress address;
    RowState state;
    int side;    // the one that was picked, or that a policy took; else NO_SIDE
    char *value; // the result, as JSON; NULL when there is none, or in a conflict
} MergeRow;

typedef VECTOR(MergeRow) MergeRows;

typedef struct {
    VECTOR(Cache *) sides;
    Cache *base;           // NULL unless the merge is three-way
    MergeRows rows;        // those that began as conflicts come first; they never move
    size_t contested;      // how many those are
    KernelSources sources; // for POLICY_FASTEST; the owner adds the catalog's kernels
} Merge;

extern const Names merge_policy_names, row_state_names;

// Retains the caches. `base` may be NULL.
Merge *merge_new(const Cache *const *sides, size_t count, const Cache *base);
void merge_free(Merge *merge);
size_t merge_conflicts(const Merge *merge);
// Settles a contested row for one side, or opens it again with NO_SIDE.
void merge_pick(Merge *merge, size_t row, int side);
// Settles the open conflicts that the policy can, and returns how many.
size_t merge_apply_policy(Merge *merge, MergePolicy policy);
// Open conflicts stay as the first side has them.
Cache *merge_result(const Merge *merge);
