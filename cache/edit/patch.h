// The changes that `cache diff --json` printed, to be made in a cache.
#pragma once

#include "cache/cache.h"

enum { DIFF_VERSION = 1 };

// A zeroed one is empty.
typedef struct {
    VECTOR(struct PatchRow) rows;
    size_t left_out; // rows that its totals count but its lists lack, as after --limit
} Patch;

typedef struct {
    size_t changed;
    size_t missing; // entries that were to change but weren't there, and so are added
    // Those with neither the value before nor the one after. They stay unless overwritten.
    CacheEntries unexpected;
} PatchReport;

// `origin` names the text in errors. The patch must be freed either way.
bool patch_parse(const char *text, const char *origin, Patch *patch, Error *error);
void patch_free(Patch *patch);
// The cache with the changes, mixed if a flat one must take keys. The caller frees the report's
// list.
Cache *patch_apply(const Patch *patch, const Cache *cache, bool overwrites, PatchReport *report);
