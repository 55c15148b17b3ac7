// Giving an entry a kernel and a configuration by hand, and pinning it.
#pragma once

#include "context/edit/entry_key.h"

typedef struct {
    const char *name;          // of the kernel
    const char *configuration; // an index or tunables; may be NULL
    const char *tunables;      // in place of that; may be NULL
    bool anyway;               // even if the catalog says that the kernel can't take the layer
    Strings *notes;

    // The functions fill these in.
    const Catalog *intel; // of the release that reads the entry
    const Kernel *kernel; // NULL when no catalog has it
    int64_t index;
} EntrySetting;

// Whatever the result, the caller frees `found`.
bool set_entry_by_key(const CacheEditor *editor, Edit *edit, const char *key, EntrySetting setting,
                      EntryKey *found, Error *error);
bool set_entry_in_rows(const CacheEditor *editor, Edit *edit, const char *rows,
                       EntrySetting setting, Error *error);
// With `device`, only the records of devices that have it in their name.
void set_entry_pinned(const Cache *cache, Edit *edit, const CacheEntry *entry, const char *device,
                      bool pinned);
