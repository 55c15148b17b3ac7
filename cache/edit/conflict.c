#include "cache/edit/conflict.h"

#include <string.h>

CacheAddress clash_address(const Clash *clash)
{
    return (CacheAddress){clash->units, clash->kind, clash->key};
}

bool clash_is_at_base(const Clash *clash, const Cache *cache)
{
    char *value = cache_value_at(cache, clash_address(clash));
    bool same = value && clash->base ? strcmp(value, clash->base) == 0 : value == clash->base;
    free(value);
    return same;
}

void clashes_add(Clashes *clashes, CacheAddress address, const char *base, bool is_own)
{
    char *name = cache_address_name(address);
    size_t position = clashes->list.count;
    if (!map_get(&clashes->positions, name, &position)) {
        map_set(&clashes->positions, name, position);
        vector_push(&clashes->list, (Clash){xstrdup(address.units), xstrdup(address.kind),
                                            xstrdup(address.key), xstrdup(base), is_own});
    }
    Clash *clash = &clashes->list.items[position];
    if (clash->is_own && !is_own) {
        free(clash->base);
        clash->base = xstrdup(base);
        clash->is_own = false;
    }
    free(name);
}

void clashes_add_all(Clashes *clashes, const Clashes *more)
{
    vector_each (clash, &more->list)
        clashes_add(clashes, clash_address(clash), clash->base, clash->is_own);
}

bool clashes_contain(const Clashes *clashes, CacheAddress address)
{
    char *name = cache_address_name(address);
    bool found = map_get(&clashes->positions, name, NULL);
    free(name);
    return found;
}

void clashes_review(Clashes *clashes, const Cache *ours, const Cache *file)
{
    Clashes left = {0};
    vector_each (clash, &clashes->list) {
        CacheAddress address = clash_address(clash);
        if (!cache_same_at(ours, file, address) && !clash_is_at_base(clash, file))
            clashes_add(&left, address, clash->base, clash->is_own);
    }
    clashes_free(clashes);
    *clashes = left;
}

void clashes_free(Clashes *clashes)
{
    vector_each (clash, &clashes->list) {
        free(clash->units);
        free(clash->kind);
        free(clash->key);
        free(clash->base);
    }
    vector_free(&clashes->list);
    map_free(&clashes->positions);
}
