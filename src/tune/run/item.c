#include "tune/run/item.h"

#include "layer/spec.h"
#include "tune/run/shard.h"

#include <math.h>
#include <string.h>

// About as much arithmetic as a device does while it moves a byte.
#define FLOPS_PER_BYTE 10

enum { MOST_SIMILAR = 8 };

Traits traits_of_layer(const Layer *layer)
{
    const Tensor *input = &layer->inputs[0], *output = &layer->output;
    const Window *window = &layer->window;
    double groups = (double)layer_total_groups(layer);
    return (Traits){{
        log2((double)output->size[AXIS_B]),
        log2((double)output->size[AXIS_Y] * (double)output->size[AXIS_X]) / 2,
        log2((double)input->size[AXIS_F] / groups) / 2,
        log2((double)output->size[AXIS_F]) / 2,
        log2(fmax((double)(window->size.y * window->size.x), 1)),
        log2(fmax((double)(window->stride.y * window->stride.x), 1)) / 2,
        log2(groups),
        8 * (double)input->type,
    }};
}

double item_size(const TuneItem *item)
{
    const Layer *layer = &item->layer->layer;
    return (double)item->names.count *
           (layer_flops(layer) + FLOPS_PER_BYTE * layer_bytes_moved(layer));
}

void finished_trial_free(FinishedTrial *trial)
{
    free(trial->reason);
    free(trial->log);
}

static void item_free(TuneItem *item)
{
    vector_each (entrant, &item->spaces)
        free(*entrant);
    vector_each (trial, &item->finished)
        finished_trial_free(trial);
    vector_each (untuned, &item->untuned_trials)
        finished_trial_free(untuned);
    vector_each (retry, &item->retries)
        finished_trial_free(&retry->trial);
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        free(item->bests[i].refusal);
    if (item->reference)
        shared_reference_free(item->reference);
    search_free(&item->search);
    vector_free(&item->spaces);
    vector_free(&item->finished);
    vector_free(&item->untuned_trials);
    vector_free(&item->retries);
    vector_free(&item->returned);
    strings_free(&item->names);
    strings_free(&item->notes);
    free(item->variants);
    free(item->problem);
    free(item->spec);
    free(item);
}

static TuneItems list_distinct(const LayerList *layers, const DeviceGroup *group)
{
    TuneItems items = {0};
    Map positions = {0};
    vector_each (layer, layers) {
        char *spec = spec_format(&layer->layer);
        size_t position = items.count;
        if (!map_get(&positions, spec, &position)) {
            map_set(&positions, spec, position);
            TuneItem *item = xmalloc(sizeof *item);
            *item = (TuneItem){
                .group = group,
                .device = group->devices.items[0],
                .layer = layer,
                .spec = xstrdup(spec),
                .search.traits = traits_of_layer(&layer->layer),
                .changed = true,
            };
            vector_push(&items, item);
        }
        strings_add(&items.items[position]->names, layer->name);
        free(spec);
    }
    map_free(&positions);
    return items;
}

TuneItems items_list(const TuneRequest *request)
{
    TuneItems items = {0};
    vector_each (group, &request->groups) {
        TuneItems distinct = list_distinct(&request->layers, group);
        ShardItem *parts = xcalloc(distinct.count, sizeof *parts);
        for (size_t i = 0; i < distinct.count; i++)
            parts[i] = (ShardItem){distinct.items[i]->spec, item_size(distinct.items[i])};
        if (request->shards)
            shard_assign(parts, distinct.count, request->shards);
        for (size_t i = 0; i < distinct.count; i++) {
            if (parts[i].shard == request->shard)
                vector_push(&items, distinct.items[i]);
            else
                item_free(distinct.items[i]);
        }
        free(parts);
        vector_free(&distinct);
    }
    return items;
}

void items_keep_stale(TuneItems *items)
{
    size_t kept = 0;
    for (size_t i = 0; i < items->count; i++) {
        TuneItem *item = items->items[i];
        if (item->has_stale_record || !item->variants)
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

void item_find_similar(TuneItem *item, const TuneItems *items)
{
    Search *search = &item->search;
    vector_each (other, items) {
        if (*other == item || (*other)->group != item->group ||
            (*other)->layer->layer.kind != item->layer->layer.kind)
            continue;
        double distance = traits_distance(&search->traits, &(*other)->search.traits);
        vector_push(&search->similar, &(*other)->search);
        const Search **place = vector_last(&search->similar);
        for (; place > search->similar.items &&
               traits_distance(&search->traits, &place[-1]->traits) > distance;
             place--)
            place[0] = place[-1];
        *place = &(*other)->search;
        if (search->similar.count > MOST_SIMILAR)
            search->similar.count--;
    }
}

void item_close(TuneItem *item, ItemState state, const char *format, ...)
{
    Text problem = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&problem, format, arguments);
    va_end(arguments);
    free(item->problem);
    item->problem = text_take(&problem);
    item->state = state;
    item->changed = true;
}

bool item_is_open(const TuneItem *item)
{
    return item->variants && (item->state == ITEM_WAITING || item->state == ITEM_TUNING);
}

bool item_has_passed(const TuneItem *item)
{
    return search_best_us(&item->search) > 0;
}

KernelSpace *item_entrant(const TuneItem *item, const char *kernel)
{
    vector_each (entrant, &item->spaces)
        if (strcmp((*entrant)->kernel->name, kernel) == 0)
            return *entrant;
    return NULL;
}
