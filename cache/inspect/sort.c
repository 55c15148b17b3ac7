// Ordering a cache's entries.
#include "cache/inspect/filter.h"

#include <string.h>

static const char *const orders[] = {"file", "units", "key", "kernel", "index", "layer"};
const Names sort_order_names = NAMES("order", orders);

typedef struct {
    const CacheEntry *entry;
    const char *text; // NULL goes last, either way round
    int64_t number;
    size_t position;
} SortKey;

static SortKey key_of(const CacheEntry *entry, KeyNames *key_names, SortOrder order)
{
    switch (order) {
    case SORT_UNITS:
        return (SortKey){entry, entry->section->units};
    case SORT_KEY:
        return (SortKey){entry, entry->key};
    case SORT_KERNEL:
        return (SortKey){entry, entry->kernel};
    case SORT_INDEX:
        return (SortKey){entry, entry->kernel ? "" : NULL, entry->index};
    case SORT_LAYER: {
        const KeyName *name = key_names_name(key_names, cache_address(entry));
        return (SortKey){entry, name ? name->spec : NULL};
    }
    default:
        return (SortKey){entry, "", entry->span.start};
    }
}

static int compare_keys(const void *a, const void *b, void *reversed)
{
    const SortKey *left = a, *right = b;
    if (!left->text != !right->text)
        return left->text ? -1 : 1;
    // Numbers inside the text compare by value.
    int order = left->text == right->text ? 0 : strverscmp(left->text, right->text);
    if (!order)
        order = (left->number > right->number) - (left->number < right->number);
    if (order)
        return *(bool *)reversed ? -order : order;
    return left->position < right->position ? -1 : 1;
}

void filter_sort(CacheEntries *entries, KeyNames *key_names, SortOrder order, bool reversed)
{
    if (entries->count < 2)
        return;
    SCOPED SortKey *keys = xcalloc(entries->count, sizeof *keys);
    for (size_t i = 0; i < entries->count; i++) {
        keys[i] = key_of(entries->items[i], key_names, order);
        keys[i].position = i;
    }
    qsort_r(keys, entries->count, sizeof *keys, compare_keys, &reversed);
    for (size_t i = 0; i < entries->count; i++)
        entries->items[i] = keys[i].entry;
}
