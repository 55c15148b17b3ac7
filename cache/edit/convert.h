// Moving a cache from one format to the other. Entries keep their lines, but for the indentation.
#pragma once

#include "cache/cache.h"
#include "layer/layer.h"

typedef struct {
    size_t rehashed;      // version_2 entries that were given a hash
    CacheEntries dropped; // those that couldn't be: malformed keys, and those whose hash is another
                          // layer's too
} Conversion;

// Puts the flat sections under version_1, as OpenVINO does when it reads them.
Cache *convert_to_versioned(const Cache *cache);
// Puts version_1's sections at the top. A cache that can't be flat is returned as it is.
Cache *convert_hashes_to_flat(const Cache *cache);
// The same, once each version_2 entry has moved to the hashes of its records' layers, or else of
// its key's layer with bias=yes and act=none. The caller frees the list in `conversion`.
Cache *convert_to_flat(const Cache *cache, Conversion *conversion);
