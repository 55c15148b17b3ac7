#include "tune/run/shard.h"

#include "base/vector.h"

#include <string.h>

static int largest_first(const void *a, const void *b)
{
    const ShardItem *first = *(ShardItem *const *)a, *second = *(ShardItem *const *)b;
    if (first->size != second->size)
        return first->size > second->size ? -1 : 1;
    return strcmp(first->spec, second->spec);
}

// Deals them out forwards and backwards in turn.
void shard_assign(ShardItem *items, size_t count, int64_t shards)
{
    VECTOR(ShardItem *) order = {0};
    for (size_t i = 0; i < count; i++)
        vector_push(&order, &items[i]);
    vector_sort(&order, largest_first);
    for (int64_t i = 0; i < (int64_t)order.count; i++)
        order.items[i]->shard = i / shards % 2 ? shards - i % shards : i % shards + 1;
    vector_free(&order);
}
