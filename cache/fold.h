// Making our changes again in a text that someone else has changed meanwhile.
#pragma once

#include "cache/cache.h"

// An address that both changed, in different ways.
typedef struct {
    char *units, *kind, *key;
} Clash;

typedef VECTOR(Clash) Clashes;

// `theirs`, with the changes from `base` to `ours` spliced in. In a clash ours stands, and the
// address is added to `clashes` unless it is there.
Cache *fold_changes(const Cache *base, const Cache *ours, const Cache *theirs, Clashes *clashes);

CacheAddress clash_address(const Clash *clash);
void clashes_free(Clashes *clashes);
