// Limits on tunables, as `tune --config` gives them: each is "NAME=VALUE" or "NAME=VALUE/VALUE".
// A kernel without the tunable is left as it is.
#pragma once

#include "catalog/catalog.h"
#include "tune/search/space.h"

// That each is well formed, and that some kernel has its tunable with each of its values.
bool narrowings_check(const Strings *narrowings, const Catalog *catalog, Error *error);
// Sets the tunables' dimensions. Returns false when one of them is left with no value.
bool narrowings_shape_space(const Strings *narrowings, const Kernel *kernel, Space *space);
