// Finding the layers that a cache's hashes stand for, by hashing candidates on all cores.
#pragma once

#include "base/task.h"
#include "cache/inspect/key_names.h"
#include "layer/list.h"

typedef struct {
    size_t hashes, named, named_before; // different hashes
    double candidates;
} DecodeReport;

// Adds names to `key_names` until every hash has one, the task is cancelled, or clock_now passes
// the deadline. It starts from `hints` and the cache's own version_2 keys and records.
DecodeReport decode_cache(const Cache *cache, const LayerList *hints, KeyNames *key_names,
                          double deadline, Task *task);
// The chance that any of the new names is a coincidence of 64 bits.
double decode_false_match_chance(const DecodeReport *report);
