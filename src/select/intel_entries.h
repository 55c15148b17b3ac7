// What becomes of an entry of Intel's in the program that it was written for.
#pragma once

#include "cache/cache.h"
#include "catalog/catalog.h"
#include "device/device.h"

// Whose names and indices the section has: clDNN's in a flat one, else today's OpenVINO's. Any
// other catalog than `cldnn` comes back as it is.
const Catalog *intel_catalog_for(const Catalog *catalog, const CacheSection *section);
// Why OpenVINO never looks the layer up, or NULL if it does. `device` may be NULL.
const char *intel_never_reads(const Layer *layer, const Device *device);
// The same for a version_2 entry, whose key need not be one that we can read.
const char *intel_never_reads_entry(const CacheEntry *entry);
