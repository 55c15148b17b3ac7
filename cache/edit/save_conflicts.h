// The entries that an unsaved edit and the file on disk have both changed, which `cache save` asks
// about. merge/detect_conflicts.c finds them.
#pragma once

#include "base/map.h"
#include "cache/cache.h"

typedef struct {
    char *units, *kind, *key;
    char *base;  // the value that both changes started from; NULL for none
    bool is_own; // the file's change is our own tuning winner, which is no conflict
} SaveConflict;

// A zeroed one is empty.
typedef struct {
    VECTOR(SaveConflict) list;
    Map positions;
} SaveConflicts;

CacheAddress conflict_address(const SaveConflict *conflict);
// Whether the cache has the value that the conflict started from.
bool conflict_is_at_base(const SaveConflict *conflict, const Cache *cache);

// Copies what it is given. An address keeps its first conflict, but a conflict replaces one of our
// own.
void conflicts_add(SaveConflicts *conflicts, CacheAddress address, const char *base, bool is_own);
void conflicts_add_all(SaveConflicts *conflicts, const SaveConflicts *more);
bool conflicts_contain(const SaveConflicts *conflicts, CacheAddress address);
// Drops those that are over: the file agrees with `ours`, or has taken its change back.
void conflicts_review(SaveConflicts *conflicts, const Cache *ours, const Cache *file);
void conflicts_free(SaveConflicts *conflicts);
