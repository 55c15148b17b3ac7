// What the catalogs say about cache entries. None of it needs a device.
#pragma once

#include "cache/inspect/lint.h"
#include "catalog/catalog.h"
#include "catalog/config.h"
#include "command/command.h"

// Catalogs never change, so any thread may use it.
typedef struct {
    const Catalog *own, *intel;
} Judge;

bool judge_init(Judge *judge, Workspace *workspace, Error *error);
// The caller frees them.
Strings judge_kernel_names(const Catalog *catalog);
// The kernel of that name, or NULL. Where both catalogs have it, `ours` decides.
const Kernel *judge_kernel(const Judge *judge, const char *name, bool ours);
bool judge_is_intel(const Judge *judge, const Kernel *kernel);
// Intel's kernels without tunables have indices that we know nothing about.
bool judge_knows_indices(const Kernel *kernel);
// Whether the kernel can take the layer on some device, with this configuration unless that is
// NULL. Sets either `*why_not`, which the caller frees, or the default, which may be NULL.
bool judge_supports(const Kernel *kernel, const Layer *layer, const Config *config,
                    Config *default_config, char **why_not);
// Turns the layer that a key names into the 2-D one that the key serves too, if the kernel takes
// only that one.
void judge_read_key(const Kernel *kernel, Layer *layer);
// Adds what is wrong with the entry's kernel and index.
void judge_entry(const Judge *judge, const Cache *cache, const CacheEntry *entry,
                 Glossary *glossary, Findings *findings);
// What the entry's index means, as in "block 4x2, prefetch 8, default mode", or NULL when that
// isn't known. The caller frees it.
char *judge_meaning(const Judge *judge, const Cache *cache, const CacheEntry *entry);
// Every finding, sorted.
Findings judge_lint(const Judge *judge, const Cache *cache, Glossary *glossary);
