// What each edge of a graph is needed for. Both give a flag for each edge, which the caller frees.
#pragma once

#include "model/lower/lowering.h"

// Whether it reaches an output as data, rather than only as weights or as a setting.
bool *demand_find_data(const Graph *graph);
// Whether a setting is folded from it, so that the layers can't be known without its elements. The
// inputs must have their operands.
bool *demand_find_deciding(const Lowering *lowering);
