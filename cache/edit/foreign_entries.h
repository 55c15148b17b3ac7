// Keeping the meaning of caches that clDNN and OpenVINO read. Throughout, `own` has the names of
// tunescope's and the user's kernels; with NULL, every kernel counts as ours.
#pragma once

#include "cache/cache.h"
#include "layer/layer.h"

bool foreign_is_intel_name(const char *kernel);
// Whether the entry is for clDNN or OpenVINO: it has no records, and names a kernel that isn't
// ours, either with a name like Intel's or under a hash.
bool foreign_entry(const Cache *cache, const CacheEntry *entry, const Strings *own);
// Whether the cache has more such entries than entries of ours.
bool foreign_cache(const Cache *cache, const Strings *own);
// One such entry that OpenVINO would no longer find if the section had a key for the layer; or
// NULL.
const CacheEntry *foreign_behind_key(const Cache *cache, const char *units, const Layer *layer,
                                     const Strings *own);
// Refuses a first entry for `units` in a flat cache, if that would cut clDNN off from section 24.
bool foreign_check_section(const Cache *cache, const char *units, const Strings *own, Error *error);

// Refuses a change that cuts clDNN off from entries, or that puts our kernels in someone else's
// cache or in the way of someone else's entries.
bool foreign_check_change(const Cache *before, const Cache *after, const Strings *own,
                          Error *error);
// Only the first of these.
bool foreign_check_sections(const Cache *before, const Cache *after, const Strings *own,
                            Error *error);
// Only the last of these, for a cache whose entries were merged into another file.
bool foreign_check_carried(const Cache *source, const Cache *merged, const Strings *own,
                           Error *error);
