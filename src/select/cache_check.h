// What the catalogs say about cache entries. None of it needs a device.
#pragma once

#include "cache/inspect/lint.h"
#include "catalog/catalog.h"
#include "catalog/config.h"

// Catalogs never change, so any thread may use it.
typedef struct {
    const Catalog *own, *intel;
} CacheCheck;

// For the entries of a section: see intel_catalog_for.
CacheCheck cache_check_in(const CacheCheck *cache_check, const CacheSection *section);
// The kernel of that name, or NULL. Where both catalogs have it, `ours` decides.
const Kernel *cache_check_kernel(const CacheCheck *cache_check, const char *name, bool ours);
bool cache_check_is_intel(const CacheCheck *cache_check, const Kernel *kernel);
// Intel's kernels without tunables have indices that we know nothing about.
bool cache_check_knows_indices(const Kernel *kernel);
// Whether the kernel can take the layer on some device, with this configuration unless that is
// NULL. Sets either `*why_not`, which the caller frees, or the default, which may be NULL.
bool cache_check_supports(const Kernel *kernel, const Layer *layer, const Config *config,
                          Config *default_config, char **why_not);
// Turns the layer that a key names into the 2-D one that the key serves too, if the kernel takes
// only that one.
void cache_check_read_key(const Kernel *kernel, Layer *layer);
// Adds what is wrong with the entry's kernel and index.
void cache_check_entry(const CacheCheck *cache_check, const Cache *cache, const CacheEntry *entry,
                       KeyNames *key_names, Findings *findings);
// What the entry's index means, as in "block 4x2, prefetch 8, default mode", or NULL when that
// isn't known. The caller frees it.
char *cache_check_meaning(const CacheCheck *cache_check, const Cache *cache,
                          const CacheEntry *entry);
// Every finding, sorted.
Findings cache_check_lint(const CacheCheck *cache_check, const Cache *cache, KeyNames *key_names);
// Keeps only the entries that have a finding with that code.
void cache_check_keep_findings(const CacheCheck *cache_check, const Cache *cache,
                               KeyNames *key_names, LintCode code, CacheEntries *entries);
