// Outputs that are written straight into their place in a concatenation. There are too many to
// keep as value model, so each search lists its own.
#pragma once

#include "cache/decode/grid_search.h"

// Of the grid's outputs, in concatenations as wide as its inputs: some other layer reads them.
void parts_search_likely(Grid grid, WantedHashes *wanted);
// Of the grid's first output, at every round place in a concatenation of any round width.
void parts_search_all(Grid grid, WantedHashes *wanted);
