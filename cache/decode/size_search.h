// Searching the layers of one input size, whether or not any has been seen.
#pragma once

#include "cache/decode/grid_search.h"

// Tries the candidates that cost at most `limit`, the size included.
void size_group_search(const ValueModel *value_model, size_t size_group, int limit,
                       WantedHashes *wanted);
