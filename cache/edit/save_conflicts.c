#include "cache/edit/save_conflicts.h"

#include <string.h>

CacheAddress conflict_address(const SaveConflict *conflict)
{
    return (CacheAddress){conflict->units, conflict->kind, conflict->key};
}

bool conflict_is_at_base(const SaveConflict *conflict, const Cache *cache)
{
    SCOPED char *value = cache_value_at(cache, conflict_address(conflict));
    return text_equal(value, conflict->base);
}

void conflicts_add(SaveConflicts *conflicts, CacheAddress address, const char *base, bool is_own)
{
    SCOPED char *name = cache_address_name(address);
    size_t position = conflicts->list.count;
    if (map_add(&conflicts->positions, name, &position))
        vector_push(&conflicts->list, (SaveConflict){xstrdup(address.units), xstrdup(address.kind),
                                                     xstrdup(address.key), xstrdup(base), is_own});
    SaveConflict *conflict = &conflicts->list.items[position];
    if (conflict->is_own && !is_own) {
        free(conflict->base);
        conflict->base = xstrdup(base);
        conflict->is_own = false;
    }
}

void conflicts_add_all(SaveConflicts *conflicts, const SaveConflicts *more)
{
    vector_each (conflict, &more->list)
        conflicts_add(conflicts, conflict_address(conflict), conflict->base, conflict->is_own);
}

bool conflicts_contain(const SaveConflicts *conflicts, CacheAddress address)
{
    SCOPED char *name = cache_address_name(address);
    return map_get(&conflicts->positions, name, NULL);
}

void conflicts_review(SaveConflicts *conflicts, const Cache *ours, const Cache *file)
{
    SaveConflicts left = {0};
    vector_each (conflict, &conflicts->list) {
        CacheAddress address = conflict_address(conflict);
        if (!cache_same_at(ours, file, address) && !conflict_is_at_base(conflict, file))
            conflicts_add(&left, address, conflict->base, conflict->is_own);
    }
    conflicts_free(conflicts);
    *conflicts = left;
}

void conflicts_free(SaveConflicts *conflicts)
{
    vector_each (conflict, &conflicts->list) {
        free(conflict->units);
        free(conflict->kind);
        free(conflict->key);
        free(conflict->base);
    }
    vector_free(&conflicts->list);
    map_free(&conflicts->positions);
}
