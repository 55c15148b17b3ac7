// A cache file that is replaced whole, as by a merge or a conversion.
#pragma once

#include "cache/cache.h"

typedef struct {
    const char *path; // NULL writes nothing, for a dry run
    int lock;
} CacheOutput;

// Locks the file, so that it may be read as an input first.
bool cache_output_open(CacheOutput *output, const char *path, Error *error);
// Refuses to replace a file that isn't a cache, or is a damaged one. `known` is what the caller has
// read from it, or any other cache.
bool cache_output_write(const CacheOutput *output, const Cache *cache, const Cache *known,
                        Error *error);
void cache_output_close(CacheOutput *output);
// All three.
bool cache_output_replace(const char *path, const Cache *cache, const Cache *known, Error *error);
