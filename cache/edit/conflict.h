// The addresses at which our changes to a cache hide a change that its file has had since.
#pragma once

#include "base/map.h"
#include "cache/cache.h"

typedef struct {
    char *units, *kind, *key;
    char *base;  // the value that both changes started from; NULL for none
    bool is_own; // the file's change is our own tuning winner, which is no conflict
} Conflict;

// A zeroed one is empty.
typedef struct {
    VECTOR(Conflict) list;
    Map positions;
} Conflicts;

CacheAddress conflict_address(const Conflict *conflict);
// Whether the cache has the value that the conflict started from.
bool conflict_is_at_base(const Conflict *conflict, const Cache *cache);

// Copies what it is given. An address keeps its first conflict, but a conflict replaces one of our
// own.
void conflicts_add(Conflicts *conflicts, CacheAddress address, const char *base, bool is_own);
void conflicts_add_all(Conflicts *conflicts, const Conflicts *more);
bool conflicts_contain(const Conflicts *conflicts, CacheAddress address);
// Drops those that are over: the file agrees with `ours`, or has taken its change back.
void conflicts_review(Conflicts *conflicts, const Cache *ours, const Cache *file);
void conflicts_free(Conflicts *conflicts);
