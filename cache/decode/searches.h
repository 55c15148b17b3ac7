// The searches for unnamed hashes. Each tries grids: all the combinations of some values of each
// trait whose costs add up to at most a limit.
#pragma once

#include "cache/decode/value_model.h"
#include "cache/decode/wanted_hashes.h"

typedef struct {
    LayerKind kind;
    CostedValues choices[TRAIT_COUNT]; // borrowed
    int limit;
} Grid;

// What the limit leaves after the cheapest combination; negative when there is none.
int grid_slack(const Grid *grid);
void grid_search(const Grid *grid, WantedHashes *wanted);

// The layers of one input size, whether or not any has been seen, that cost at most `limit`.
void size_group_search(const ValueModel *model, size_t size_group, int limit, WantedHashes *wanted);

// Outputs that are written straight into their place in a concatenation are too many for the value
// model, so these list their own. The first tries the grid's outputs in concatenations as wide as
// its inputs; the second its first output, at every round offset in one of any round width.
void concat_search_likely(Grid grid, WantedHashes *wanted);
void concat_search_all(Grid grid, WantedHashes *wanted);

typedef enum {
    VARY_FORM, // type, layout, batch, activation, bias, window and padding
    VARY_INPUT,
    VARY_OUTPUT,
    VARY_PLACE, // in a concatenation
    VARY_SIZE,
    VARIATION_COUNT,
} Variation;

// Searches around a layer that has been seen, for the other layers of its network.
void variation_search(const ValueModel *model, const SeenLayer *seen, Variation variation,
                      WantedHashes *wanted);
// Searches with the same name need only be done once. NULL when the variation doesn't apply. The
// caller frees it.
char *variation_name(const ValueModel *model, const SeenLayer *seen, Variation variation);

// prefixes.c: the first part of a grid's candidates: the text up to the output's dimensions,
// hashed. What the candidates that can share their tails have in common. The layouts stand for all
// those with the same order of dimensions.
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
