// Which kinds have an implementation for which data type and layout, as a catalog's keys say.
#pragma once

#include "catalog/catalog.h"

bool implementation_exists(const Catalog *catalog, LayerKind kind, DataType type, Layout layout);
// The set of layouts for which it does.
uint64_t implementation_layouts(const Catalog *catalog, LayerKind kind, DataType type);
// With the input's type and layout, and with the output's.
bool implementation_check(const Catalog *catalog, const Layer *concrete);
bool implementation_check_io_eq(const Catalog *catalog, const Layer *concrete);
// The keys of a kind's kernels, merged. It needs only the capabilities that they all need.
ParamsKey implementation_merged_key(const Catalog *catalog, LayerKind kind);
