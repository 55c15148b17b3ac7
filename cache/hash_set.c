#include "cache/hash_set.h"

static uint32_t *find_slot(const HashSet *set, uint64_t hash)
{
    for (size_t i = hash * UINT64_C(0x9e3779b97f4a7c15) >> 32;; i++) {
        uint32_t *slot = &set->slots[i & set->mask];
        if (!*slot || set->hashes.items[*slot - 1] == hash)
            return slot;
    }
}

static bool hash_of(const CacheEntry *entry, uint64_t *hash)
{
    return !entry->section->kind && cache_parse_number(entry->key, hash);
}

HashSet hash_set_of(const Cache *cache)
{
    size_t capacity = 16;
    while (4 * capacity < 5 * cache_count(cache))
        capacity *= 2;
    HashSet set = {.slots = xcalloc(capacity, sizeof *set.slots), .mask = capacity - 1};
    for (size_t i = 0; i < cache_count(cache); i++) {
        uint64_t hash;
        uint32_t *slot = hash_of(cache_entry(cache, i), &hash) ? find_slot(&set, hash) : NULL;
        if (slot && !*slot) {
            vector_push(&set.hashes, hash);
            *slot = (uint32_t)set.hashes.count;
        }
    }
    return set;
}

void hash_set_free(HashSet *set)
{
    vector_free(&set->hashes);
    free(set->slots);
}

int64_t hash_set_find(const HashSet *set, uint64_t hash)
{
    return (int64_t)*find_slot(set, hash) - 1;
}

int64_t hash_set_find_entry(const HashSet *set, const CacheEntry *entry)
{
    uint64_t hash;
    return hash_of(entry, &hash) ? hash_set_find(set, hash) : NOT_IN_SET;
}
