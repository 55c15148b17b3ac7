// The first part of a grid's candidates: the text up to the output's dimensions, hashed.
#pragma once

#include "cache/decode/searches.h"

// What the candidates that can share their tails have in common. The layouts stand for all those
// with the same order of dimensions.
typedef struct {
    Layout layout, out_layout;
    Pair out_size;
    int64_t batch;
    int extra_cost; // of its cheapest form and window, over the grid's
} PrefixGroup;

typedef VECTOR(PrefixGroup) PrefixGroups;

typedef struct {
    const TraitValue *form, *activation, *features, *window;
} Prefix;

// The cheapest first, with what the innermost loop reads kept apart.
typedef struct {
    uint64_t *states;
    const HashStep **windows;
    Prefix *items;
    size_t count;
    uint32_t within[MOST_COST + 1]; // how many cost at most that much
} Prefixes;

// For a grid with one size.

// Those whose extra cost is at most `slack`, without a batch.
PrefixGroups prefix_groups_of(const Grid *grid, int slack);
Prefixes prefixes_make(const Grid *grid, const PrefixGroup *group, int limit);
void prefixes_free(Prefixes *prefixes);

static inline size_t prefixes_within(const Prefixes *prefixes, int limit)
{
    return limit < 0 ? 0 : limit > MOST_COST ? prefixes->count : prefixes->within[limit];
}
