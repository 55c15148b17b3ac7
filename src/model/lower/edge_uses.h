// What each edge of a graph is needed for. Each gives a flag for each edge, which the caller frees.
#pragma once

#include "model/lower/lowering.h"

// Whether it reaches an output as data, rather than only as weights or as a setting.
bool *edge_uses_data(const Graph *graph);
// Whether some node can only take it, or what is folded from it, as a constant.
bool *edge_uses_on_host(const Graph *graph);
// Whether nodes read it only as the indices of a Gather, as an embedding does its tokens.
bool *edge_uses_indices(const Graph *graph);
// Whether a setting is folded from it, so that the layers can't be known without its elements. The
// inputs must have their operands.
bool *edge_uses_deciding(const Lowering *lowering);
