#include "base/map.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <string.h>

typedef struct MapSlot {
    char *key;
    uint64_t hash;
    size_t value;
} MapSlot;

// Stands for every integer key, since its hash alone tells it from the others.
static char integer_key[] = "";

// The key's slot, or the empty one where it belongs.
static MapSlot *find_slot(const Map *map, const char *key, uint64_t hash)
{
    size_t mask = map->capacity - 1;
    for (size_t i = (hash ^ hash >> 32) & mask;; i = (i + 1) & mask) {
        MapSlot *slot = &map->slots[i];
        if (!slot->key || (slot->hash == hash && (slot->key == key || strcmp(slot->key, key) == 0)))
            return slot;
    }
}

static void grow(Map *map)
{
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find_slot(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
    free(old.slots);
}

// The key's slot, which gets the key if it is empty.
static MapSlot *take_slot(Map *map, const char *key, uint64_t hash)
{
    if (4 * map->count >= 3 * map->capacity)
        grow(map);
    MapSlot *slot = find_slot(map, key, hash);
    if (!slot->key) {
        *slot = (MapSlot){.key = key == integer_key ? integer_key : xstrdup(key), .hash = hash};
        map->count++;
    }
    return slot;
}

static bool add(Map *map, const char *key, uint64_t hash, size_t *value)
{
    size_t count = map->count;
    MapSlot *slot = take_slot(map, key, hash);
    if (value && map->count > count)
        slot->value = *value;
    else if (value)
        *value = slot->value;
    return map->count > count;
}

static bool get(const Map *map, const char *key, uint64_t hash, size_t *value)
{
    if (!map->count)
        return false;
    const MapSlot *slot = find_slot(map, key, hash);
    if (slot->key && value)
        *value = slot->value;
    return slot->key != NULL;
}

void map_set(Map *map, const char *key, size_t value)
{
    take_slot(map, key, hash_string(HASH_START, key))->value = value;
}

bool map_add(Map *map, const char *key, size_t *value)
{
    return add(map, key, hash_string(HASH_START, key), value);
}

bool map_get(const Map *map, const char *key, size_t *value)
{
    return get(map, key, hash_string(HASH_START, key), value);
}

// The factor is odd, so no two integers share a hash.
static uint64_t hash_integer(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15);
}

bool map_add_integer(Map *map, uint64_t key, size_t *value)
{
    return add(map, integer_key, hash_integer(key), value);
}

bool map_get_integer(const Map *map, uint64_t key, size_t *value)
{
    return get(map, integer_key, hash_integer(key), value);
}

void map_free(Map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key != integer_key)
            free(map->slots[i].key);
    free(map->slots);
    *map = (Map){0};
}
