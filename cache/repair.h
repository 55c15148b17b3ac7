// Making a cache that every reader takes out of one that is damaged.
#pragma once

#include "cache/cache.h"

typedef struct {
    size_t lost_bytes; // from the end of the last whole entry, in a file that stops being JSON
    Error fault;       // why it stops, if any are lost
    size_t rejoined;   // entries moved out of repeated sections
    bool had_mark;     // a byte-order mark
} Repair;

// Takes over `text`.
Cache *repair_text(Text *text, const char *origin, Repair *repair, Error *error);
