// Turns a graph's nodes into steps, one node after another.
#pragma once

#include "model/network.h"

// Fills a network that has only its graph. The arguments are network_build's.
bool lower_graph(Network *network, const NetworkSettings *settings, const Array *given,
                 Error *error);
