// Fusion, as clDNN does it: scales into weights, biases and activations into their layers, and a
// residual sum into its convolution.
#pragma once

#include "model/network.h"

// A step that has joined another is left with its output NOWHERE. One that could have, but for
// some obstacle, says why in `unfused`.
bool fusion_apply(Network *network, Error *error);
