// The different hashes in a cache, numbered in the order that they first appear.
#pragma once

#include "base/map.h"
#include "cache/cache.h"

typedef struct {
    VECTOR(uint64_t) hashes;
    Map numbers;
} HashSet;

enum { NOT_IN_SET = -1 };

HashSet hash_set_of(const Cache *cache);
void hash_set_free(HashSet *set);
// The hash's number, or NOT_IN_SET.
int64_t hash_set_find(const HashSet *set, uint64_t hash);
// The same for an entry's key.
int64_t hash_set_find_entry(const HashSet *set, const CacheEntry *entry);
