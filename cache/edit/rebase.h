// Reapplying our changes to a cache that has changed meanwhile.
#pragma once

#include "cache/edit/save_conflicts.h"

typedef enum { PREFER_OURS, PREFER_THEIRS } RebasePreference;

// `theirs`, with the changes from `base` to `ours` spliced in. Where both changed a value, in
// different ways, the address is added to `conflicts`.
Cache *rebase_changes(const Cache *base, const Cache *ours, const Cache *theirs,
                      RebasePreference preference, SaveConflicts *conflicts);
// The same for just the changes that no lookup sees: removed duplicates, and a new format.
Cache *rebase_tidying(const Cache *base, const Cache *ours, const Cache *theirs);
