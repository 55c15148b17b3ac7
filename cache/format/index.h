// The inside of a Cache, for the files that build it.
#pragma once

#include "cache/cache.h"

#include <stdatomic.h>

typedef struct {
    uint32_t hash;
    uint32_t entry; // its position plus one, or 0 in an empty slot
} IndexSlot;

struct Cache {
    atomic_int references;
    Text text;
    char *strings; // every name, key and kernel, unescaped
    VECTOR(CacheSection *) sections;
    VECTOR(CacheEntry) entries;
    IndexSlot *slots;
    size_t slot_mask;
};

// Finds the sections and entries in the text, which is empty or starts an object. `fault` is where
// it stops being JSON.
bool scan_text(Cache *cache, size_t *fault);
// Works out which of them take effect.
void index_build(Cache *cache);
