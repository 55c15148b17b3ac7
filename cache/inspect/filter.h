// Choosing and ordering a cache's entries, for `cache list`, the edits and the explorer alike.
#pragma once

#include "cache/inspect/key_names.h"

// Terms that must all hold. A zeroed one lets everything through.
typedef VECTOR(struct FilterTerm) Filter;

typedef enum {
    SORT_FILE,
    SORT_UNITS,
    SORT_KEY,
    SORT_KERNEL,
    SORT_INDEX,
    SORT_LAYER,
} SortOrder;

extern const Names filter_field_names, sort_order_names;

// One term: "kernel", "*gemm*".
bool filter_add(Filter *filter, const char *field, const char *value, Error *error);
// Terms with spaces between them: "units=24 kernel=*gemm* k=3 out>=64 shadowed=yes". Any other
// word must occur in the entry's key, kernel or layer.
bool filter_parse(Filter *filter, const char *text, Error *error);
void filter_free(Filter *filter);

// Adds the entries that pass, in the order of the file.
void filter_select(const Filter *filter, const Cache *cache, KeyNames *key_names,
                   CacheEntries *entries);
// Ties keep their order.
void filter_sort(CacheEntries *entries, KeyNames *key_names, SortOrder order, bool reversed);
