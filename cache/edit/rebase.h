// Making our changes again in a text that has changed meanwhile.
#pragma once

#include "cache/edit/conflict.h"

typedef enum { OURS_STANDS, THEIRS_STANDS } Precedence;

// `theirs`, with the changes from `base` to `ours` spliced in. Where both changed a value, in
// different ways, the address is added to `conflicts`.
Cache *rebase_changes(const Cache *base, const Cache *ours, const Cache *theirs,
                      Precedence precedence, Conflicts *conflicts);
// The same for just the changes that no lookup sees: removed duplicates, and a new format.
Cache *rebase_tidying(const Cache *base, const Cache *ours, const Cache *theirs);
