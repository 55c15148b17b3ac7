// Different layers that have the same hash or key. A hash leaves out the groups, and a version_2
// key the bias and the activation, so an edit that is meant for one layer can reach another.
#pragma once

#include "cache/cache.h"
#include "layer/layer.h"

// The entry that OpenVINO finds in the section at the layer's hash, or NULL.
const CacheEntry *collision_find_hash(const Cache *cache, const char *units, const Layer *layer);
// Whether OpenVINO finds a key in the section for every other layer with this one's hash.
bool collision_all_have_keys(const Cache *cache, const char *units, const Layer *layer);
// The same for those that networks are likely to have: the dense one, the depthwise one, and any
// with a key in another section.
bool collision_likely_have_keys(const Cache *cache, const char *units, const Layer *layer);
// Whether the entry, which is at the layer's hash, is there for a layer with other groups, as its
// kernel or the file's keys show. Sets `other` to that layer.
bool collision_other_owner(const Cache *cache, const CacheEntry *entry, const Layer *layer,
                           Layer *other);

typedef struct {
    Layer layer;
    const CacheEntry *entry;
} HiddenEntry;

typedef VECTOR(HiddenEntry) HiddenEntries;

// What a new key for the layer would hide: the entry that OpenVINO finds for each of its forms of
// bias and activation, its own first. The caller frees the list.
HiddenEntries collision_hidden_by_key(const Cache *cache, const char *units, const Layer *layer);
