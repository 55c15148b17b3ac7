// Which sections and entries take effect, and finding them by address.
#include "cache/format/index.h"

#include "base/hash.h"
#include "base/map.h"

#include <string.h>

static bool section_has(const CacheSection *section, CacheAddress address)
{
    return text_equal(section->units, address.units) && text_equal(section->kind, address.kind);
}

// Eight bytes at a time: opening a large file is mostly this and scanning.
static uint64_t mix_string(uint64_t hash, const char *string)
{
    for (size_t left = strlen(string); left;) {
        uint64_t word = 0;
        size_t taken = left < sizeof word ? left : sizeof word;
        if (taken == sizeof word)
            memcpy(&word, string, sizeof word);
        else
            word = hash_bytes(0, string, taken);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
        string += taken;
        left -= taken;
    }
    return hash;
}

static uint32_t hash_address(CacheAddress address)
{
    return (uint32_t)mix_string(mix_string(HASH_START, address.units), address.key);
}

// The address's slot, or the empty one where it belongs.
static IndexSlot *find_slot(const Cache *cache, CacheAddress address, uint32_t hash)
{
    for (size_t i = hash & cache->slot_mask;; i = (i + 1) & cache->slot_mask) {
        IndexSlot *slot = &cache->slots[i];
        if (!slot->entry)
            return slot;
        const CacheEntry *entry = &cache->entries.items[slot->entry - 1];
        if (slot->hash == hash && strcmp(entry->key, address.key) == 0 &&
            section_has(entry->section, address))
            return slot;
    }
}

const CacheEntry *cache_find(const Cache *cache, CacheAddress address)
{
    const IndexSlot *slot = find_slot(cache, address, hash_address(address));
    return slot->entry ? &cache->entries.items[slot->entry - 1] : NULL;
}

const CacheEntry *cache_find_next(const Cache *cache, const CacheEntry *like, size_t *cursor)
{
    CacheAddress address = cache_address(like);
    const CacheEntry *entry = *cursor < cache->entries.count ? cache_entry(cache, *cursor) : NULL;
    if (!entry || strcmp(entry->key, address.key) != 0 || !section_has(entry->section, address))
        entry = cache_find(cache, address);
    if (!entry)
        return NULL;
    *cursor = cache_position(cache, entry) + 1;
    return entry->shadowed_by ? entry->shadowed_by : entry;
}

const CacheSection *cache_find_section(const Cache *cache, CacheAddress address)
{
    vector_each (section, &cache->sections)
        if ((*section)->is_object && !(*section)->repeated && section_holds_entries(*section) &&
            section_has(*section, address))
            return *section;
    return NULL;
}

static void mark_if_repeated(CacheSection *section, Map *seen)
{
    const char *version = strcmp(section->version, "flat") == 0 ? "version_1" : section->version;
    SCOPED char *path = xasprintf("%s%s%s%s%s", version, section->units ? "\n" : "",
                                  section->units ? section->units : "", section->kind ? "\n" : "",
                                  section->kind ? section->kind : "");
    section->repeated = section->parent->repeated || !map_add(seen, path, NULL);
}

// OpenVINO moves flat sections to the end of version_1, so they come after all the others.
static void mark_repeated_sections(Cache *cache)
{
    SCOPED_WITH(map_free) Map seen = {0};
    for (int flat = 0; flat < 2; flat++)
        vector_each (section, &cache->sections)
            if ((*section)->parent && (strcmp((*section)->version, "flat") == 0) == flat)
                mark_if_repeated(*section, &seen);
}

// From last to first, so that the first of a kind ends up at the head of its duplicates. Slots are
// fetched a batch ahead, since a large table is seldom in the processor's cache.
static void add_entries(Cache *cache, bool repeated)
{
    enum { BATCH = 32 };
    for (size_t end = cache->entries.count; end;) {
        size_t count = end < BATCH ? end : BATCH;
        CacheEntry *batch = &cache->entries.items[end -= count];
        uint32_t hashes[BATCH] = {0};
        for (size_t i = 0; i < count; i++) {
            hashes[i] = hash_address(cache_address(&batch[i]));
            __builtin_prefetch(&cache->slots[hashes[i] & cache->slot_mask]);
        }
        for (size_t i = count; i--;) {
            if (batch[i].section->repeated != repeated)
                continue;
            IndexSlot *slot = find_slot(cache, cache_address(&batch[i]), hashes[i]);
            if (slot->entry) {
                batch[i].next_duplicate = &cache->entries.items[slot->entry - 1];
                cache->entries.items[slot->entry - 1].shadowed_by = &batch[i];
            }
            *slot = (IndexSlot){hashes[i], (uint32_t)(end + i + 1)};
        }
    }
}

void index_build(Cache *cache)
{
    mark_repeated_sections(cache);
    size_t capacity = 16;
    while (2 * capacity < 3 * cache->entries.count)
        capacity *= 2;
    cache->slots = xcalloc(capacity, sizeof *cache->slots);
    cache->slot_mask = capacity - 1;

    bool any_repeated = false;
    vector_each (section, &cache->sections)
        any_repeated |= (*section)->repeated;
    if (any_repeated)
        add_entries(cache, true);
    add_entries(cache, false);
    vector_each (entry, &cache->entries)
        for (const CacheEntry *later = entry->shadowed_by ? NULL : entry->next_duplicate; later;
             later = later->next_duplicate)
            cache->entries.items[cache_position(cache, later)].shadowed_by = entry;
}
