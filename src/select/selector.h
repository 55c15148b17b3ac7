// Choosing a kernel for a layer. Choosing and explaining are one function, so they can't disagree.
#pragma once

#include "select/choice.h"

// Verdicts come sorted: the chosen kernel, the usable ones by priority, then the nearest misses.
Selection selector_select(const Selector *selector, const Layer *layer);
// The choice alone.
Choice selector_choose(const Selector *selector, const Layer *layer);
// The same if only this kernel were forced.
Choice selector_choose_kernel(const Selector *selector, const Layer *layer, const Kernel *kernel);
// Adds a sentence on the choice that a finding has displaced, if there is one, and one for each
// kernel whose entry in the cache doesn't apply.
void passed_over_note_all(const Selector *selector, const Layer *layer, Strings *notes);
