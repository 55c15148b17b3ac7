#include "base/map.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

typedef struct MapSlot {
    char *key;
    uint64_t hash;
    size_t value;
} MapSlot;

// The key's slot, or the empty one where it belongs.
static MapSlot *find_slot(const Map *map, const char *key, uint64_t hash)
{
    size_t mask = map->capacity - 1;
    for (size_t i = (hash ^ hash >> 32) & mask;; i = (i + 1) & mask) {
        MapSlot *slot = &map->slots[i];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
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

void map_set(Map *map, const char *key, size_t value)
{
    if (4 * map->count >= 3 * map->capacity)
        grow(map);
    uint64_t hash = hash_string(HASH_START, key);
    MapSlot *slot = find_slot(map, key, hash);
    if (!slot->key) {
        *slot = (MapSlot){.key = xstrdup(key), .hash = hash};
        map->count++;
    }
    slot->value = value;
}

bool map_get(const Map *map, const char *key, size_t *value)
{
    if (!map->count)
        return false;
    const MapSlot *slot = find_slot(map, key, hash_string(HASH_START, key));
    if (slot->key && value)
        *value = slot->value;
    return slot->key != NULL;
}

void map_free(Map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        free(map->slots[i].key);
    free(map->slots);
    *map = (Map){0};
}
