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
