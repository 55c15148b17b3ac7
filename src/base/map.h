// A hash map to indices from strings, which it copies, or from integers. A zeroed one is empty.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct MapSlot *slots;
    size_t count, capacity;
} Map;

void map_set(Map *map, const char *key, size_t value);
// `value` may be NULL.
bool map_get(const Map *map, const char *key, size_t *value);
// Sets the key to `*value` if it is new, and returns whether it was. If not, it is as map_get.
bool map_add(Map *map, const char *key, size_t *value);
bool map_add_integer(Map *map, uint64_t key, size_t *value);
bool map_get_integer(const Map *map, uint64_t key, size_t *value);
void map_free(Map *map);
