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

typedef struct {
    size_t offset;      // where the text stops being JSON
    size_t whole;       // how much of it ends with a whole entry or section
    size_t open_braces; // at that point
} SyntaxFault;

// Finds the sections and entries in the text, which is empty or starts an object.
bool scan_text(Cache *cache, SyntaxFault *fault);
// Works out which of them take effect.
void index_build(Cache *cache);
