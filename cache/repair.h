// Making a cache that every reader takes out of one that is damaged.
#pragma once

#include "cache/cache.h"

typedef struct {
    size_t lost_bytes; // from the end of the last whole entry, in a file that stops being JSON
    size_t rejoined;   // entries moved out of repeated sections
    bool had_mark;     // a byte-order mark
} Repair;

Cache *repair_file(const char *path, Repair *repair, Error *error);
