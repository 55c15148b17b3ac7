// The default configuration where the one that a manifest prefers doesn't fit.
#pragma once

#include "catalog/config.h"

// Moves `config` to a close configuration that fits the layer and the device, always the same one.
// A space of up to `most_tries` is searched whole; a larger one around the start, and then at
// random. What fewer tries find, more find too. Returns false, leaving it alone, when it finds
// none.
bool default_config_settle(const Kernel *kernel, const Layer *layer, const Device *device,
                           int most_tries, Config *config);
