// Limits on tunables, as `tune --config` gives them: each is "NAME=VALUE" or "NAME=VALUE/VALUE".
// A kernel without the tunable is left as it is.
#pragma once

#include "catalog/catalog.h"
#include "tune/search/space.h"

// That each is well formed, and that some kernel has its tunable with each of its values.
bool config_filters_check(const Strings *filters, const Catalog *catalog, Error *error);
// Narrows the tunables' dimensions. Returns false when one of them is left with no value.
bool config_filters_shape_space(const Strings *filters, const Kernel *kernel, Space *space);
