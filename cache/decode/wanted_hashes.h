// The hashes that decoding looks for, and the layers found for them. Threads may share it.
#pragma once

#include "base/task.h"
#include "cache/inspect/hash_set.h"
#include "cache/inspect/key_names.h"

#include <pthread.h>
#include <stdatomic.h>

typedef VECTOR(Layer) DecodedLayers;

typedef struct {
    HashSet set;
    bool *depthwise; // by the hash's number: a kernel that only takes such layers was tuned for it
    KeyNames *key_names;
    // A bit for the top of each hash that lacked a name at the last wanted_take_found.
    uint64_t *prefilter;
    int prefilter_shift;

    Task *task;
    double start, deadline;
    atomic_size_t named;
    atomic_uint_least64_t candidates;
    pthread_mutex_t lock;
    DecodedLayers found;
} WantedHashes;

// A hash that is already in `key_names` counts as found.
void wanted_init(WantedHashes *wanted, const Cache *cache, KeyNames *key_names, Task *task,
                 double deadline);
void wanted_free(WantedHashes *wanted);
// Whether to stop: all are named, the time is up or the task is cancelled.
bool wanted_done(WantedHashes *wanted);
// Whether the hash is one of them, and has no name yet.
bool wanted_is_unnamed(const WantedHashes *wanted, uint64_t hash);
// Hashes the layer's whole text, and names the hash if it is wanted.
void wanted_try_layer(WantedHashes *wanted, const Layer *layer, KeyVariant key_variant);
// The layers found since the last call. No other thread may be searching.
DecodedLayers wanted_take_found(WantedHashes *wanted);

// Quick, and right for nearly every hash that isn't wanted.
static inline bool prefilter_passes(const uint64_t *prefilter, int shift, uint64_t hash)
{
    uint64_t bit = hash >> shift;
    return prefilter[bit / 64] >> bit % 64 & 1;
}
