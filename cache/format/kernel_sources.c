#include "cache/format/kernel_sources.h"

#include <string.h>

typedef struct KernelSource {
    char *fingerprint;
    bool in_catalog, ambiguous;
} KernelSource;

static void add_source(KernelSources *sources, const char *kernel, const char *fingerprint,
                       bool in_catalog)
{
    size_t position = sources->kernels.count;
    if (map_add(&sources->positions, kernel, &position))
        vector_push(&sources->kernels, (KernelSource){xstrdup(fingerprint), in_catalog});
    KernelSource *source = &sources->kernels.items[position];
    source->ambiguous |= !source->in_catalog && strcmp(source->fingerprint, fingerprint) != 0;
}

void sources_add_kernel(KernelSources *sources, const char *kernel, const char *fingerprint)
{
    add_source(sources, kernel, fingerprint, true);
}

static void add_record(const CacheEntry *entry, const CacheRecord *record, void *sources)
{
    (void)entry;
    add_source(sources, record->kernel, record->fingerprint, false);
}

void sources_add_cache(KernelSources *sources, const Cache *cache)
{
    record_visit_all(cache, add_record, sources);
}

void sources_free(KernelSources *sources)
{
    vector_each (source, &sources->kernels)
        free(source->fingerprint);
    vector_free(&sources->kernels);
    map_free(&sources->positions);
}

static bool is_current(const KernelSources *sources, const CacheRecord *record)
{
    size_t position;
    if (!sources || !*record->fingerprint ||
        !map_get(&sources->positions, record->kernel, &position))
        return true;
    const KernelSource *source = &sources->kernels.items[position];
    return !source->ambiguous && strcmp(source->fingerprint, record->fingerprint) == 0;
}

bool sources_comparable(const KernelSources *sources, const CacheRecord *a, const CacheRecord *b)
{
    if (strcmp(a->driver, b->driver) != 0)
        return false;
    if (strcmp(a->kernel, b->kernel) == 0)
        return strcmp(a->fingerprint, b->fingerprint) == 0;
    return is_current(sources, a) && is_current(sources, b);
}
