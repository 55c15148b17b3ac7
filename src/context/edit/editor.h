// One change to an open cache, and the checks that it must pass.
#pragma once

#include "cache/edit/edit.h"
#include "context/cache/caches.h"

#define SIDE_EFFECTS "allow-side-effects"

typedef struct {
    Context *context;
    bool allows_side_effects; // see cache/edit/foreign_entries.h
    const char *units, *kind; // the sections in which keys are looked for; either may be NULL

    // Set by cache_editor_open.
    Draft *draft;
    const Cache *cache; // the draft's, before the change
    CacheCheck cache_check;
} CacheEditor;

// On the cache at `path`, which becomes the current one; with NULL, on the current one.
bool cache_editor_open(CacheEditor *editor, const char *path, Error *error);
// An edit of the cache that leaves its flat sections in place.
Edit *cache_editor_begin(const CacheEditor *editor);
// Refuses a result that would change the meaning of someone else's cache.
bool cache_editor_check(const CacheEditor *editor, const Cache *edited, Error *error);
// Refuses a conversion to flat that has failed, or that would lose someone else's entries. For a
// copy, `in_place` is false, and losses don't count.
bool cache_editor_check_flat(const CacheEditor *editor, const Cache *flat,
                             const CacheEntries *dropped, bool in_place, Error *error);
// Makes the side effect on `path` that the error describes a refusal. Returns false.
bool cache_editor_refuse(const char *path, Error *error);

// The number of compute units that is given, or with NULL the device's.
bool context_units(Context *context, const char *given, int64_t *units, Error *error);
