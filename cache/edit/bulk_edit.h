// The edits that go through a whole cache. Each returns a new one.
#pragma once

#include "cache/cache.h"

// Without the shadowed duplicates that nobody reads.
Cache *bulk_dedupe(const Cache *cache, size_t *removed);

typedef struct {
    Strings sections; // that were empty already, and are removed too; the caller frees them
    size_t uncovered; // entries whose place a shadowed duplicate takes
} PruneReport;

// Without the entries. `sections` is a shell pattern if they were chosen only by their sections'
// names, which then go too; else NULL.
Cache *bulk_prune(const Cache *cache, const CacheEntries *entries, const char *sections,
                  PruneReport *report);

typedef struct {
    const char *from, *to;
    bool whole_section; // the entries weren't filtered
    bool moves, overwrites;
    size_t found, copied, kept; // set by bulk_copy; `kept` counts where `to` keeps its own value
} SectionCopy;

// With those of the entries that are in one section copied to another.
Cache *bulk_copy(const Cache *cache, const CacheEntries *entries, SectionCopy *copy);
