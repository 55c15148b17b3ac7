// The addresses at which our changes to a cache hide a change that its file has had since.
#pragma once

#include "base/map.h"
#include "cache/cache.h"

typedef struct {
    char *units, *kind, *key;
    char *base;  // the value that both changes started from; NULL for none
    bool is_own; // the file's change is our own tuning winner, which is no conflict
} Clash;

// A zeroed one is empty.
typedef struct {
    VECTOR(Clash) list;
    Map positions;
} Clashes;

CacheAddress clash_address(const Clash *clash);
// Whether the cache has the value that the clash started from.
bool clash_is_at_base(const Clash *clash, const Cache *cache);

// Copies what it is given. An address keeps its first clash, but a conflict replaces one of our
// own.
void clashes_add(Clashes *clashes, CacheAddress address, const char *base, bool is_own);
void clashes_add_all(Clashes *clashes, const Clashes *more);
bool clashes_contain(const Clashes *clashes, CacheAddress address);
// Drops those that are over: the file agrees with `ours`, or has taken its change back.
void clashes_review(Clashes *clashes, const Cache *ours, const Cache *file);
void clashes_free(Clashes *clashes);
