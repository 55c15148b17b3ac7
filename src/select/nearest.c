#include "select/nearest.h"

#include "base/map.h"
#include "layer/spec.h"
#include "select/cached_choice.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// What is fast on one shape says little about one that is more doublings away than this.
#define LARGEST_DISTANCE 3.0

enum { SIZE_COUNT = AXIS_COUNT + 1, MOST_RECORDS_TRIED = 16 };

// Logarithms of the output's sizes and of the input's features.
typedef struct {
    double sizes[SIZE_COUNT], sum;
} LogSizes;

typedef struct {
    cJSON *json; // owns what `record` points to
    CacheRecord record;
    char *variant; // its label
} TunedRecord;

typedef struct {
    LogSizes shape;
    size_t tuned;
} GroupMember;

// The records of one structure that beat one default, by the sum of their shapes.
typedef VECTOR(GroupMember) Group;

struct Neighbours {
    Cache *cache;
    const Device *device;
    VECTOR(TunedRecord) tuned_records;
    VECTOR(Group) groups;
    Map group_positions;
};

char *nearest_default_name(const Kernel *kernel, const Layer *variant)
{
    SCOPED char *label = variant_label(variant);
    return xasprintf("%s %s", kernel->name, label);
}

static LogSizes shape_of(const Layer *layer)
{
    LogSizes shape = {.sizes[AXIS_COUNT] = log2((double)layer->inputs[0].size[AXIS_F])};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        shape.sizes[axis] = log2((double)layer->output.size[axis]);
    for (size_t i = 0; i < SIZE_COUNT; i++)
        shape.sum += shape.sizes[i];
    return shape;
}

// Everything but its sizes that changes how a kernel walks the layer.
static char *group_key(const Layer *layer, const char *default_name)
{
    const Window *window = &layer->window;
    bool convolves = layer_is_convolution(layer);
    const int64_t structure[] = {
        convolves ? KIND_CONV : layer->kind,
        convolves ? 1 : layer->input_count,
        layer->inputs[0].type,
        layer->output.type,
        layer->math,
        window->size.y,
        window->size.x,
        window->stride.y,
        window->stride.x,
        window->dilation.y,
        window->dilation.x,
        layer->transposed,
        layer_total_groups(layer) > 1,
        layer->axis,
        layer->axes,
        layer->order[0],
        layer->order[1],
        layer->order[2],
    };
    Text key = {0};
    for (size_t i = 0; i < COUNT_OF(structure); i++)
        text_printf(&key, "%" PRId64 " ", structure[i]);
    text_append(&key, default_name);
    return text_take(&key);
}

static void add_tuned_record(const CacheEntry *entry, const CacheRecord *record, void *context)
{
    (void)entry;
    Neighbours *neighbours = context;
    Layer layer;
    if (!record->compared || strcmp(record->device, neighbours->device->name) != 0 ||
        !spec_parse(record->layer, &layer, IGNORE_ERROR))
        return;
    json_each (name, record->compared) {
        SCOPED char *key = group_key(&layer, cJSON_IsString(name) ? name->valuestring : "");
        size_t position = neighbours->groups.count;
        if (map_add(&neighbours->group_positions, key, &position))
            vector_push(&neighbours->groups, (Group){0});
        vector_push(&neighbours->groups.items[position],
                    (GroupMember){shape_of(&layer), neighbours->tuned_records.count});
    }
    cJSON *json = record_to_json(record);
    vector_push(&neighbours->tuned_records,
                (TunedRecord){json, record_from_json(json), variant_label(&layer)});
}

static int by_sum(const void *a, const void *b)
{
    const GroupMember *first = a, *second = b;
    if (first->shape.sum != second->shape.sum)
        return first->shape.sum < second->shape.sum ? -1 : 1;
    return (first->tuned > second->tuned) - (first->tuned < second->tuned);
}

Neighbours *neighbours_update(Neighbours *old, const Cache *cache, const Device *device)
{
    if (old && old->cache == cache && old->device == device)
        return old;
    neighbours_free(old);
    Neighbours *neighbours = xmalloc(sizeof *neighbours);
    *neighbours = (Neighbours){.cache = cache_retain(cache), .device = device};
    record_visit_all(cache, add_tuned_record, neighbours);
    vector_each (group, &neighbours->groups)
        vector_sort(group, by_sum);
    return neighbours;
}

void neighbours_free(Neighbours *neighbours)
{
    if (!neighbours)
        return;
    vector_each (tuned, &neighbours->tuned_records) {
        cJSON_Delete(tuned->json);
        free(tuned->variant);
    }
    vector_each (group, &neighbours->groups)
        vector_free(group);
    vector_free(&neighbours->tuned_records);
    vector_free(&neighbours->groups);
    map_free(&neighbours->group_positions);
    cache_release(neighbours->cache);
    free(neighbours);
}

typedef struct {
    const TunedRecord *tuned;
    double distance;
} RecordDistance;

typedef struct {
    LogSizes shape;
    RecordDistance nearest[MOST_RECORDS_TRIED + 1]; // in order; the last is room to drop one
    size_t count;
} Matches;

// The variants of one tuned layer are equally near, and the fastest comes first.
static bool precedes(RecordDistance a, RecordDistance b)
{
    return a.distance != b.distance ? a.distance < b.distance
                                    : a.tuned->record.time_us < b.tuned->record.time_us;
}

// Returns false once no member whose sum is further away can be among the nearest, since a distance
// is at least the difference of the sums.
static bool consider(const Neighbours *neighbours, const GroupMember *member, Matches *matches)
{
    bool full = matches->count == MOST_RECORDS_TRIED;
    double reach = 1e-9 + (full ? matches->nearest[matches->count - 1].distance : LARGEST_DISTANCE);
    RecordDistance match = {&neighbours->tuned_records.items[member->tuned], 0};
    for (size_t i = 0; i < SIZE_COUNT; i++)
        match.distance += fabs(member->shape.sizes[i] - matches->shape.sizes[i]);
    if (match.distance <= reach) {
        size_t place = matches->count;
        for (; place > 0 && precedes(match, matches->nearest[place - 1]); place--)
            matches->nearest[place] = matches->nearest[place - 1];
        matches->nearest[place] = match;
        matches->count += !full;
    }
    return fabs(member->shape.sum - matches->shape.sum) <= reach;
}

static void find_nearest(const Neighbours *neighbours, const Group *group, Matches *matches)
{
    size_t below = 0, above = group->count;
    while (below < above) {
        size_t middle = (below + above) / 2;
        if (group->items[middle].shape.sum < matches->shape.sum)
            below = middle + 1;
        else
            above = middle;
    }
    for (bool down = true, up = true; down || up;) {
        down = down && below > 0 && consider(neighbours, &group->items[--below], matches);
        up = up && above < group->count && consider(neighbours, &group->items[above++], matches);
    }
}

// A comparison says nothing of a kernel or a driver that has changed since.
static bool borrow(const Selector *selector, const TunedRecord *tuned, const Layer *variant,
                   Choice *choice)
{
    Choice borrowed = {.layer = *variant, .source = SOURCE_NEAREST};
    SCOPED char *label = variant_label(variant);
    bool fits = strcmp(label, tuned->variant) == 0 &&
                cached_validate(selector, &tuned->record, &borrowed, IGNORE_ERROR);
    SCOPED char *change =
        fits ? cached_staleness(&tuned->record, borrowed.kernel, selector->device) : NULL;
    fits = fits && !change && borrowed.kernel->tuning;
    borrowed.time_us = 0;
    if (fits)
        *choice = borrowed;
    return fits;
}

const char *nearest_choose(const Selector *selector, const Variants *variants, Choice *choice)
{
    const Neighbours *neighbours = selector->neighbours;
    SCOPED char *name = nearest_default_name(choice->kernel, &choice->layer);
    SCOPED char *key = group_key(&choice->layer, name);
    Matches matches = {shape_of(&choice->layer)};
    size_t position;
    if (map_get(&neighbours->group_positions, key, &position))
        find_nearest(neighbours, &neighbours->groups.items[position], &matches);
    for (const RecordDistance *match = matches.nearest; match < matches.nearest + matches.count;
         match++)
        for (size_t i = 0; i < variants->count; i++)
            if (borrow(selector, match->tuned, &variants->items[i], choice))
                return match->tuned->record.layer;
    return NULL;
}
