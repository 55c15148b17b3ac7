#include "select/nearest.h"

#include "layer/spec.h"
#include "select/cached.h"

#include <math.h>
#include <string.h>

// A different filter or grouping changes what is fast much more than a different size does.
enum { STRUCTURE_WEIGHT = 3 };

typedef struct {
    Layer layer;
    cJSON *json; // owns what `record` points to
    CacheRecord record;
} Neighbour;

struct Neighbours {
    Cache *cache;
    const Device *device;
    VECTOR(Neighbour) all;
};

static void add_neighbour(const CacheEntry *entry, const CacheRecord *record, void *context)
{
    (void)entry;
    Neighbours *neighbours = context;
    Neighbour neighbour;
    Error unused;
    if (strcmp(record->device, neighbours->device->name) != 0 ||
        !spec_parse(record->layer, &neighbour.layer, &unused))
        return;
    neighbour.json = record_to_json(record);
    neighbour.record = record_from_json(neighbour.json);
    vector_push(&neighbours->all, neighbour);
}

Neighbours *neighbours_update(Neighbours *old, const Cache *cache, const Device *device)
{
    if (old && old->cache == cache && old->device == device)
        return old;
    neighbours_free(old);
    Neighbours *neighbours = xmalloc(sizeof *neighbours);
    *neighbours = (Neighbours){.cache = cache_retain(cache), .device = device};
    record_visit_all(cache, add_neighbour, neighbours);
    return neighbours;
}

void neighbours_free(Neighbours *neighbours)
{
    if (!neighbours)
        return;
    vector_each (neighbour, &neighbours->all)
        cJSON_Delete(neighbour->json);
    vector_free(&neighbours->all);
    cache_release(neighbours->cache);
    free(neighbours);
}

static double doublings(int64_t a, int64_t b)
{
    return fabs(log2((double)a / (double)b));
}

static double pair_doublings(Pair a, Pair b)
{
    return (doublings(a.y, b.y) + doublings(a.x, b.x)) / 2;
}

// Roughly, how many doublings apart two layers' shapes are; infinite for different kinds or types.
static double distance_between(const Layer *a, const Layer *b)
{
    bool same_kind = a->kind == b->kind || (layer_is_convolution(a) && layer_is_convolution(b));
    if (!same_kind || a->inputs[0].type != b->inputs[0].type || a->transposed != b->transposed)
        return INFINITY;
    double sizes = doublings(a->inputs[0].size[AXIS_F], b->inputs[0].size[AXIS_F]);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        sizes += doublings(a->output.size[axis], b->output.size[axis]);
    double structure = pair_doublings(a->window.size, b->window.size) +
                       pair_doublings(a->window.stride, b->window.stride) +
                       pair_doublings(a->window.dilation, b->window.dilation) +
                       ((layer_total_groups(a) > 1) != (layer_total_groups(b) > 1));
    return sizes + STRUCTURE_WEIGHT * structure;
}

static bool same_layouts(const Layer *a, const Layer *b)
{
    return a->inputs[0].layout == b->inputs[0].layout && a->output.layout == b->output.layout;
}

static bool borrow(const Selector *selector, const Neighbour *from, const Layer *variant,
                   Choice *choice)
{
    Error unused;
    *choice = (Choice){.layer = *variant, .source = SOURCE_NEAREST};
    if (!cached_validate(selector, &from->record, choice, &unused))
        return false;
    choice->time_us = 0;
    // A kernel that opts out of tuning won there only for want of another.
    return choice->kernel->tuning;
}

const char *nearest_choose(const Selector *selector, const Variants *variants, Choice *choice)
{
    const Neighbour *best = NULL;
    double best_distance = INFINITY;
    vector_each (neighbour, &selector->neighbours->all) {
        double distance = distance_between(&variants->items[0], &neighbour->layer);
        // The variants of one tuned layer are equally near, and the fastest is taken.
        bool better =
            distance < best_distance ||
            (best && distance == best_distance && neighbour->record.time_us < best->record.time_us);
        for (size_t i = 0; i < variants->count && better; i++) {
            const Layer *variant = &variants->items[i];
            Choice borrowed;
            if (!same_layouts(variant, &neighbour->layer) ||
                !borrow(selector, neighbour, variant, &borrowed))
                continue;
            *choice = borrowed;
            best = neighbour;
            best_distance = distance;
            if (tensor_padded(&variant->inputs[0]) == tensor_padded(&neighbour->layer.inputs[0]))
                break;
        }
    }
    return best ? best->record.layer : NULL;
}
