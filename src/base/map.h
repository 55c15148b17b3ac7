// A hash map from strings, which it copies, to indices. A zeroed one is empty.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    struct MapSlot *slots;
    size_t count, capacity;
} Map;

void map_set(Map *map, const char *key, size_t value);
// `value` may be NULL.
bool map_get(const Map *map, const char *key, size_t *value);
void map_free(Map *map);
