// Which source each kernel has, as far as that is known, so that a time from another isn't
// believed.
#pragma once

#include "base/map.h"
#include "cache/format/record.h"

// A zeroed one knows nothing.
typedef struct {
    Map positions;
    VECTOR(struct KernelSource) kernels;
} KernelSources;

// The fingerprint that the kernel has in the catalog. These come before the caches.
void sources_add_kernel(KernelSources *sources, const char *kernel, const char *fingerprint);
// For other kernels, the records tell. Where they disagree, it isn't known which is the later.
void sources_add_cache(KernelSources *sources, const Cache *cache);
void sources_free(KernelSources *sources);

// Whether the times of two records, for one device and layer, say which is faster: they are from
// one driver, and from the same source or each from its kernel's present one. `sources` may be
// NULL.
bool sources_comparable(const KernelSources *sources, const CacheRecord *a, const CacheRecord *b);
