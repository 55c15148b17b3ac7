// Making a cache that every reader takes out of one that is damaged.
#pragma once

#include "cache/cache.h"

// salvage.c: writing the whole entries of a damaged text out again, each in its section.

typedef struct {
    size_t entries;
    size_t lost_bytes;
    VECTOR(size_t) lines; // where something was left out, counting from 1
} Salvage;

// The text of a cache, in which entries and sections keep their indentation.
Text salvage_text(const Text *damaged, Salvage *salvage);

typedef struct {
    bool was_damaged; // it wasn't JSON
    Error fault;      // the first reason why
    Salvage salvage;
    size_t rejoined; // entries moved out of repeated sections
    bool had_bom;
} Repair;

// Takes over `text`. The repair must be freed either way.
Cache *repair_text(Text *text, const char *origin, Repair *repair, Error *error);
void repair_free(Repair *repair);
