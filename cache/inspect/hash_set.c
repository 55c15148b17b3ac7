#include "cache/inspect/hash_set.h"

static bool hash_of(const CacheEntry *entry, uint64_t *hash)
{
    return !entry->section->kind && cache_parse_number(entry->key, hash);
}

HashSet hash_set_of(const Cache *cache)
{
    HashSet set = {0};
    cache_each (entry, cache) {
        uint64_t hash;
        size_t number = set.hashes.count;
        if (hash_of(entry, &hash) && map_add_integer(&set.numbers, hash, &number))
            vector_push(&set.hashes, hash);
    }
    return set;
}

void hash_set_free(HashSet *set)
{
    vector_free(&set->hashes);
    map_free(&set->numbers);
}

int64_t hash_set_find(const HashSet *set, uint64_t hash)
{
    size_t number;
    return map_get_integer(&set->numbers, hash, &number) ? (int64_t)number : NOT_IN_SET;
}

int64_t hash_set_find_entry(const HashSet *set, const CacheEntry *entry)
{
    uint64_t hash;
    return hash_of(entry, &hash) ? hash_set_find(set, hash) : NOT_IN_SET;
}
