// Splits layers between the shards of a run. The split depends on nothing but the set of layers,
// so machines that never talk agree on it.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *spec; // no two are equal
    double size;
    int64_t shard; // from 1
} ShardItem;

// The shards' counts differ by one at most, and their sizes are as even as that readily allows.
void shard_assign(ShardItem *items, size_t count, int64_t shards);
