// Searching around a layer that has been seen, for the other layers of its network.
#pragma once

#include "cache/decode/grid_search.h"

typedef enum {
    VARY_FORM, // type, layout, batch, activation, bias, window and padding
    VARY_INPUT,
    VARY_OUTPUT,
    VARY_PLACE, // in a concatenation
    VARY_SIZE,
    VARIATION_COUNT,
} Variation;

void variation_search(const ValueModel *value_model, const SeenLayer *seen_layer,
                      Variation variation, WantedHashes *wanted);
// Searches with the same name need only be done once. NULL when the variation doesn't apply. The
// caller frees it.
char *variation_name(const ValueModel *value_model, const SeenLayer *seen_layer,
                     Variation variation);
