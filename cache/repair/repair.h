// Making a cache that every reader takes out of one that is damaged.
#pragma once

#include "cache/cache.h"
#include "cache/repair/salvage.h"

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
