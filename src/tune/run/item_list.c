// The part of item.h that turns a target's rows into items, and splits them between shards.
#include "tune/run/item.h"

#include <string.h>

void finished_trial_free(FinishedTrial *trial)
{
    free(trial->reason);
    free(trial->log);
}

static void item_free(TuneItem *item)
{
    vector_each (trial, &item->finished)
        finished_trial_free(trial);
    vector_each (trial, &item->untuned_trials)
        finished_trial_free(trial);
    vector_each (retry, &item->retries)
        finished_trial_free(&retry->trial);
    for (size_t i = 0; i < MOST_VARIANTS; i++)
        free(item->bests[i].refusal);
    item_drop_reference(item);
    search_free(&item->search);
    target_item_free(&item->info);
    vector_free(&item->finished);
    vector_free(&item->untuned_trials);
    vector_free(&item->retries);
    vector_free(&item->returned);
    strings_free(&item->names);
    vector_free(&item->rows);
    strings_free(&item->notes);
    free(item->problem);
    free(item);
}

static TuneItems list_distinct(const TuneRequest *request, const DeviceGroup *group)
{
    TuneItems items = {0};
    SCOPED_WITH(map_free) Map positions = {0};
    for (size_t row = 0, rows = request->target->row_count(request->owner); row < rows; row++) {
        TuneItem *item = xmalloc(sizeof *item);
        *item = (TuneItem){{request->target, request->owner, row, group, group->devices.items[0]},
                           .position = items.count,
                           .changed = true};
        request->target->key(&item->info);
        item->search.traits = item->info.traits;
        bool repeats = !map_add(&positions, item->info.key, &item->position);
        if (!repeats)
            vector_push(&items, item);
        strings_add(&items.items[item->position]->names, item->info.name);
        vector_push(&items.items[item->position]->rows, row);
        if (repeats)
            item_free(item);
    }
    return items;
}

static int largest_first(const void *a, const void *b)
{
    const TuneItem *first = *(TuneItem *const *)a, *second = *(TuneItem *const *)b;
    if (item_size(first) != item_size(second))
        return item_size(first) > item_size(second) ? -1 : 1;
    return strcmp(first->info.key, second->info.key);
}

// Deals the items out by size, forwards and backwards in turn, and leaves NULL for those of other
// shards. That depends on nothing but the set of items, so machines that never talk agree on it.
static void keep_shard(TuneItems *items, int64_t shard, int64_t shards)
{
    SCOPED TuneItems order = {0};
    vector_each (item, items)
        vector_push(&order, *item);
    vector_sort(&order, largest_first);
    for (int64_t i = 0; i < (int64_t)order.count; i++) {
        if (shard != (i / shards % 2 ? shards - i % shards : i % shards + 1)) {
            items->items[order.items[i]->position] = NULL;
            item_free(order.items[i]);
        }
    }
}

TuneItems items_list(const TuneRequest *request)
{
    TuneItems items = {0};
    vector_each (group, &request->groups) {
        SCOPED TuneItems distinct = list_distinct(request, group);
        if (request->shards)
            keep_shard(&distinct, request->shard, request->shards);
        vector_each (item, &distinct)
            if (*item)
                vector_push(&items, *item);
    }
    for (size_t i = 0; i < items.count; i++)
        items.items[i]->position = i;
    return items;
}

void items_keep_stale(TuneItems *items)
{
    size_t kept = 0;
    for (size_t i = 0; i < items->count; i++) {
        TuneItem *item = items->items[i];
        item->position = kept;
        if (item->info.has_stale_record || !item->prepared)
            items->items[kept++] = item;
        else
            item_free(item);
    }
    items->count = kept;
}

void items_free(TuneItems *items)
{
    vector_each (item, items)
        item_free(*item);
    vector_free(items);
}
