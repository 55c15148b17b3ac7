// Borrowing the configuration of the most similar layer that is tuned.
#pragma once

#include "layer/variants.h"
#include "select/selector.h"

typedef struct Neighbours Neighbours;

// Returns `old`, which may be NULL, if it was made from this cache and device; otherwise frees it
// and reads the cache's records for the device.
Neighbours *neighbours_update(Neighbours *old, const Cache *cache, const Device *device);
void neighbours_free(Neighbours *neighbours);

// Returns the spec of the layer borrowed from, which the neighbours own, or NULL.
const char *nearest_choose(const Selector *selector, const Variants *variants, Choice *choice);
