// Which entry an edit means when it names a layer, so that it reaches no other layer's.
#pragma once

#include "cache/cache.h"
#include "layer/layer.h"

typedef struct {
    const char *kind; // NULL for a hash
    char *key;
    // Set when the edit would change what another layer finds: says which, and how.
    char *side_effect;
} LayerAddress;

// Where the layer's new value goes. `for_intel` picks the key variant that Intel's programs ask
// for.
LayerAddress layer_address_to_set(const Cache *cache, const char *units, const Layer *layer,
                                  bool for_intel);
// The entry that serves the layer in the section, to remove or pin; there may be none.
LayerAddress layer_address_of_entry(const Cache *cache, const char *units, const Layer *layer);
void layer_address_free(LayerAddress *place);
