// Searching the layers of one input size, whether or not any has been seen.
#pragma once

#include "cache/decode/grid_search.h"

// Tries the candidates that cost at most `limit`, the size included.
void site_search(const Lore *lore, size_t site, int limit, Targets *targets);
