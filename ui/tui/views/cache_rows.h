// The entries that the Cache view lists, and the marks on them. Filtering and sorting a large cache
// takes longer than a key may, so a thread does it while the old rows stay in sight.
#pragma once

#include "base/task.h"
#include "base/text.h"
#include "cache/inspect/filter.h"

// What to list.
typedef struct {
    const Cache *cache; // NULL for nothing
    KeyNames *key_names;
    const char *filter;
    SortOrder order;
    bool reversed;
} RowsRequest;

// A zeroed one is empty.
typedef struct {
    Cache *cache; // the entries are this one's
    CacheEntries entries;
    bool *marks; // by position in the cache
    size_t marked;
    Text problem; // with the filter, which is then ignored

    struct RowsQuery *shown, *running;
} CacheRows;

// Works towards the request; with `waits`, until it is met. Returns whether the rows have changed,
// and then moves `*row` to where its entry is now.
bool cache_rows_update(CacheRows *rows, const RowsRequest *request, bool waits, size_t *row);
// Readable when cache_rows_update has something to take; -1 while no thread works.
int cache_rows_descriptor(const CacheRows *rows);
// The rows must be listed again though the request is the same, as after decoding.
void cache_rows_expire(CacheRows *rows);
void cache_rows_free(CacheRows *rows);

// The entry's row, or `otherwise`.
size_t cache_rows_find(const CacheRows *rows, const CacheEntry *entry, size_t otherwise);
bool cache_rows_is_marked(const CacheRows *rows, const CacheEntry *entry);
void cache_rows_mark(CacheRows *rows, const CacheEntry *entry, bool marked);
// As --rows takes them: "3,7-9".
void cache_rows_append_marked(const CacheRows *rows, Text *text);
