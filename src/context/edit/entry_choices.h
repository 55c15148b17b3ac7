// The kernels and configurations that cache entries could be given.
#pragma once

#include "context/edit/editor.h"

typedef struct {
    const Catalog *catalog; // of the program that reads the entries
    const Device *device;   // that they are for; NULL when none is known, and then any will do
    bool is_intel;
    VECTOR(Layer) layers; // of those entries whose layer is known
    size_t entries;
    uint32_t kinds;
    const CacheEntry *first; // NULL for a key without an entry; valid until the cache changes
    char *kernel;            // of that, or NULL
    int64_t index;
    Strings notes;
} EntryChoices;

typedef struct {
    const Kernel *kernel;
    char *why_not; // NULL when it takes every layer
} KernelChoice;

typedef VECTOR(KernelChoice) KernelChoices;

// A record knows the layer's bias and activation too, which a key doesn't.
bool entry_find_layer(Context *context, const Cache *cache, const CacheEntry *entry, Layer *layer);
// The catalog of its kernel: ours, or that of the Intel release that reads its section.
const Catalog *entry_catalog(const CacheCheck *cache_check, const CacheEntry *entry,
                             CatalogId otherwise);

// For the entries in `rows` ("3,7-9"), or with NULL for the key's. Whatever the result, it must be
// freed. The rest is for any thread.
bool entry_choices_begin(EntryChoices *choices, const CacheEditor *editor, const char *rows,
                         const char *key, Error *error);
void entry_choices_free(EntryChoices *choices);

// Why the kernel can't take some layer, in this configuration unless that is NULL; or NULL. The
// caller frees it.
char *entry_choices_refusal(const EntryChoices *choices, const Kernel *kernel,
                            const Config *config);
// Those of the entries' kind, the usable ones first.
KernelChoices entry_choices_kernels(const EntryChoices *choices);
void kernel_choices_free(KernelChoices *kernels);
