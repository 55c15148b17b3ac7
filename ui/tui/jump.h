// From a cache entry to its layer's candidates, and from a layer to its entry.
#pragma once

#include "cache/cache.h"
#include "ui/tui/explorer.h"

// Opens them over the current view, so the layer needn't be one of the open ones.
void jump_to_candidates(Explorer *explorer, const Cache *cache, const CacheEntry *entry);
void jump_to_entry(Explorer *explorer, const Selection *selection);
