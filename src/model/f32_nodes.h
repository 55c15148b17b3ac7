// The nodes that compute in f32 when some layers of an f16 network are kept in f32.
#pragma once

#include "model/network.h"

// A flag for each node, which the caller frees: for the nodes of the layers that the patterns name,
// and of the layers that read those. NULL if a pattern names nothing.
bool *f32_nodes_find(const Network *network, const Strings *patterns, Error *error);
