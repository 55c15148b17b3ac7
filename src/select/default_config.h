// The default configuration where the one that a manifest prefers doesn't fit.
#pragma once

#include "catalog/config.h"

// Moves `config` to a close configuration that fits the layer and the device, always the same one.
// Returns false, leaving it alone, when a bounded search finds none.
bool default_config_settle(const Kernel *kernel, const Layer *layer, const Device *device,
                           Config *config);
