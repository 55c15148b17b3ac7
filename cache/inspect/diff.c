#include "cache/inspect/diff.h"

Differences diff_caches(const Cache *before, const Cache *after)
{
    Differences differences = {0};
    SCOPED bool *kept = xcalloc(cache_count(before) + 1, sizeof *kept);
    for (size_t i = 0, cursor = 0; i < cache_count(after); i++) {
        const CacheEntry *entry = cache_entry(after, i);
        const CacheEntry *old = cache_find_next(before, entry, &cursor);
        if (old)
            kept[cache_position(before, old)] = true;
        if (!entry->shadowed_by && !cache_same_value(before, old, after, entry))
            vector_push(&differences, (Difference){old, entry});
    }
    for (size_t i = 0; i < cache_count(before); i++)
        if (!kept[i] && !cache_entry(before, i)->shadowed_by)
            vector_push(&differences, (Difference){cache_entry(before, i), NULL});
    return differences;
}
