#include "tune/targets/load_cached.h"

#include "cache/format/lookup.h"
#include "layer/spec.h"
#include "select/cached_choice.h"
#include "tune/winner/untuned.h"
#include "tune/winner/winner.h"

#include <string.h>

// Another device's winner is a hint too, but counts as that much further away.
#define OTHER_DEVICE_DISTANCE 4.0

enum { HINTS_PER_CACHE = 2 };

// An entry that can't run stays in the cache until some trial on its variant passes.
static void seek_replacement(TuneItem *item, const Layer *variant)
{
    KernelSpace *best = NULL;
    Candidate candidate = {.layer = variant};
    vector_each (entrant, &item->spaces) {
        Config config;
        if ((!best || (*entrant)->priority < best->priority) &&
            verdict_usable((*entrant)->kernel, variant, item->device, &config)) {
            best = *entrant;
            candidate.config = config;
        }
    }
    if (best)
        vector_push(&best->arm->seeds, candidate_point(&candidate));
}

static void seat_incumbent(TuneItem *item, const Layer *variant, const CacheAnswer *answer,
                           const TuneRequest *request)
{
    const CacheRecord *record = &answer->record;
    BestConfig *best = best_of_variant(item, variant);
    bool measured = answer->match == MATCH_RECORD;
    bool stale = measured && record_is_stale(record, item->device, request->catalog);
    best->stored_us = measured ? record->time_us : 0;
    item->has_stale_record |= stale;

    Selector lists = {.catalog = request->catalog,
                      .device = item->device,
                      .forced = &request->forced,
                      .denied = &request->denied};
    Candidate candidate = {catalog_find(request->catalog, record->kernel), variant};
    Error ignored;
    if (!candidate.kernel || !selector_allows(&lists, candidate.kernel, variant) ||
        !candidate_restore(&candidate, item->device, record->config, record->index, &ignored)) {
        seek_replacement(item, variant);
        return;
    }
    stale |= candidate_was_found_wrong(&candidate, item->device);
    item->has_stale_record |= stale;
    best->candidate = candidate;
    best->time_us = best->recorded_us = best->stored_us;
    best->spread_us = measured ? record->spread_us : 0;
    best->stale = stale || best->recorded_us <= 0;
    best->was_stored = best->needs_comparison = best->has_entry = true;
    best->compared = cJSON_GetArraySize(record->compared);
    const KernelSpace *entrant = item_entrant(item, record->kernel);
    if (entrant)
        vector_push(&entrant->arm->seeds, candidate_point(&candidate));
}

static void load_variant(TuneItem *item, const Layer *variant, const TuneRequest *request)
{
    const Cache *cache = item->group->cache;
    const CacheEntry *entry =
        lookup_entry(cache, READER_TUNESCOPE, variant, item->device->compute_units);
    char *spec = spec_format(variant);
    CacheAnswer answer;
    if (entry && record_resolve(cache, entry, item->device->name, spec, &answer)) {
        if (answer.match == MATCH_OTHER)
            item->has_stale_record |= strcmp(answer.record.layer, spec) == 0;
        else
            seat_incumbent(item, variant, &answer, request);
        if (answer.match != MATCH_OTHER && answer.record.pinned && !request->overwrite)
            item_close(item, ITEM_SKIPPED, "its entry is pinned to %s; --overwrite tunes it anyway",
                       answer.record.kernel);
        answer_free(&answer);
    }
    free(spec);
}

typedef struct {
    KernelSearch *arm;
    Point point;
    double distance, time_us;
} Hint;

typedef struct {
    const TuneItem *item;
    VECTOR(Hint) hints;
} HintSearch;

static void collect_hint(const CacheEntry *entry, const CacheRecord *record, void *context)
{
    (void)entry;
    HintSearch *search = context;
    const TuneItem *item = search->item;
    const KernelSpace *entrant = item_entrant(item, record->kernel);
    Layer layer;
    Config config = {0};
    Error ignored;
    if (!entrant || !record->config || !spec_parse(record->layer, &layer, &ignored) ||
        !layer_is_concrete(&layer) ||
        !config_apply_json(entrant->kernel, record->config, &config, &ignored))
        return;
    Traits traits = traits_of_layer(&layer);
    double distance = traits_distance(&item->search.traits, &traits);
    if (strcmp(record->device, item->device->name) != 0)
        distance += OTHER_DEVICE_DISTANCE;
    Point point = candidate_point(&(Candidate){entrant->kernel, &layer, config});
    vector_push(&search->hints, (Hint){entrant->arm, point, distance, record->time_us});
}

static int nearest_first(const void *a, const void *b)
{
    const Hint *first = a, *second = b;
    double difference = first->distance != second->distance ? first->distance - second->distance
                                                            : first->time_us - second->time_us;
    return (difference > 0) - (difference < 0);
}

// Of a layer's variants, only the fastest counts.
static void load_hints(TuneItem *item, const Cache *cache)
{
    HintSearch search = {item};
    record_visit_all(cache, collect_hint, &search);
    vector_sort(&search.hints, nearest_first);
    size_t taken = 0;
    for (size_t i = 0; i < search.hints.count && taken < HINTS_PER_CACHE; i++) {
        const Hint *hint = &search.hints.items[i];
        if (i > 0 && hint->distance == hint[-1].distance)
            continue;
        vector_push(&hint->arm->hints, hint->point);
        taken++;
    }
    vector_free(&search.hints);
}

void load_cached(TuneItem *item, const TuneRequest *request)
{
    for (size_t i = 0; i < item->variants->count; i++)
        load_variant(item, &item->variants->items[i], request);
    untuned_find(item, request);
    load_hints(item, item->group->cache);
    if (item->group->offline)
        load_hints(item, item->group->offline);
}
