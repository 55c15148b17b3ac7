// The change of layout or padding that would get a layer a better kernel than it has.
#pragma once

#include "select/selector.h"

typedef struct {
    Choice now, then; // `now` has no kernel if none is usable; `then.layer` is the changed layer
    int priority_now, priority_then;
} BetterKernel;

// Better is faster where the cache has a time for both, and otherwise of a better priority. A
// model's layer starts from its plan's variant. Returns false when there is no such change.
bool better_kernel_find(const Selector *selector, const Layer *layer, BetterKernel *better);
