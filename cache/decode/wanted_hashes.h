// The hashes that decoding looks for, and the layers found for them. Threads may share it.
#pragma once

#include "base/task.h"
#include "cache/inspect/hash_set.h"
#include "cache/inspect/key_names.h"

#include <pthread.h>
#include <stdatomic.h>

typedef VECTOR(Layer) Layers;

typedef struct {
    HashSet set;
    bool *depthwise; // by the hash's number: a kernel that only takes such layers was tuned for it
    Glossary *glossary;
    // A bit for the top of each hash that lacked a name at the last targets_take_found.
    uint64_t *sieve;
    int sieve_shift;

    Task *task;
    double start, deadline;
    atomic_size_t named;
    atomic_uint_least64_t candidates;
    pthread_mutex_t lock;
    Layers found;
} Targets;

// The hashes that the glossary names already count as found.
void targets_init(Targets *targets, const Cache *cache, Glossary *glossary, Task *task,
                  double deadline);
void targets_free(Targets *targets);
// Whether to stop: all are named, the time is up or the task is cancelled.
bool targets_done(Targets *targets);
// Whether the hash is one of them, and has no name yet.
bool targets_want(const Targets *targets, uint64_t hash);
// Hashes the layer's whole text, and names the hash if it is wanted.
void targets_offer(Targets *targets, const Layer *layer, Spelling spelling);
// The layers found since the last call. No other thread may be searching.
Layers targets_take_found(Targets *targets);

// Quick, and right for nearly every hash that isn't wanted.
static inline bool sieve_passes(const uint64_t *sieve, int shift, uint64_t hash)
{
    uint64_t bit = hash >> shift;
    return sieve[bit / 64] >> bit % 64 & 1;
}
