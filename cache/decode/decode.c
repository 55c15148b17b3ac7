#include "cache/decode/decode.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "cache/decode/searches.h"
#include "cache/format/record.h"
#include "layer/identity.h"
#include "layer/spec.h"
#include "layer/variants.h"

#include <math.h>

enum {
    FIRST_LIMIT = 25 * COST_PER_BIT,
    FC_PENALTY = 4 * COST_PER_BIT, // few of a cache's layers are fully connected
};

// One kind's part of the search.
typedef struct {
    ValueModel model;
    Map variations; // the names of those done
    size_t varied;  // how many seen layers have had theirs
} KindSearch;

typedef struct {
    WantedHashes wanted;
    KindSearch kinds[2];
    DecodedLayers seeds;
} Decoder;

// Work for all cores: one variation of some seen layers, or some size groups up to a limit.
typedef struct {
    WantedHashes *wanted;
    const ValueModel *model;
    VECTOR(size_t) items;
    Variation variation;
    int limit;
} SearchBatch;

static void add_seed(DecodedLayers *seeds, const Layer *layer)
{
    SCOPED Variants *variants = xmalloc(sizeof *variants);
    variants_of(layer, variants);
    for (size_t i = 0; i < variants->count; i++) {
        Layer variant;
        vector_push(seeds, variants->items[i]);
        if (key_variant_fc_4d(&variants->items[i], &variant))
            vector_push(seeds, variant);
    }
}

static void seed_record(const CacheEntry *entry, const CacheRecord *record, void *seeds)
{
    (void)entry;
    Layer layer;
    if (spec_parse(record->layer, &layer, IGNORE_ERROR))
        add_seed(seeds, &layer);
}

static void gather_seeds(const Cache *cache, const LayerList *hints, DecodedLayers *seeds)
{
    vector_each (hint, hints)
        add_seed(seeds, &hint->layer);
    record_visit_all(cache, seed_record, seeds);
    SCOPED_WITH(map_free) Map keys = {0};
    cache_each (entry, cache) {
        Layer layer;
        if (entry->section->kind && map_add(&keys, entry->key, NULL) &&
            identity_parse_key(entry->section->kind, entry->key, &layer, IGNORE_ERROR))
            add_seed(seeds, &layer);
    }
}

// As it is, and with each bias and activation, in both spellings.
static void try_seed(size_t index, void *context)
{
    Decoder *decoder = context;
    Layer layer = decoder->seeds.items[index];
    size_t forms = layer_has_weights(&layer) ? EPILOGUE_FORMS : 0;
    for (size_t form = 0; form <= forms && !wanted_done(&decoder->wanted); form++) {
        if (form)
            key_variant_set_epilogue(&layer, form - 1);
        wanted_try_layer(&decoder->wanted, &layer, KEY_VARIANT_CURRENT);
        wanted_try_layer(&decoder->wanted, &layer, KEY_VARIANT_OLD_GROUPS);
        decoder->wanted.candidates += 1 + (layer.groups > 1);
    }
}

static void observe(Decoder *decoder, const DecodedLayers *layers)
{
    for (size_t i = 0; i < COUNT_OF(decoder->kinds); i++) {
        vector_each (layer, layers)
            value_model_observe(&decoder->kinds[i].model, layer);
        value_model_weigh(&decoder->kinds[i].model);
    }
}

// Returns how many layers have been found since the last time.
static size_t learn(Decoder *decoder)
{
    SCOPED DecodedLayers found = wanted_take_found(&decoder->wanted);
    if (found.count)
        observe(decoder, &found);
    return found.count;
}

static bool report_and_continue(WantedHashes *wanted)
{
    double now = clock_now();
    task_report(wanted->task, fmin(1, (now - wanted->start) / (wanted->deadline - wanted->start)),
                fmax(0, wanted->deadline - now), "named %zu of %zu hashes", (size_t)wanted->named,
                wanted->set.hashes.count);
    return !wanted_done(wanted);
}

static void run_variation(size_t index, void *context)
{
    const SearchBatch *batch = context;
    if (index % 64 ? !wanted_done(batch->wanted) : report_and_continue(batch->wanted))
        variation_search(batch->model, &batch->model->seen_layers.items[batch->items.items[index]],
                         batch->variation, batch->wanted);
}

static void search_variations(KindSearch *kind_search, WantedHashes *wanted)
{
    const ValueModel *model = &kind_search->model;
    for (Variation variation = 0; variation < VARIATION_COUNT && report_and_continue(wanted);
         variation++) {
        SearchBatch batch = {wanted, model, .variation = variation};
        for (size_t i = kind_search->varied; i < model->seen_layers.count; i++) {
            SCOPED char *name = variation_name(model, &model->seen_layers.items[i], variation);
            if (name && map_add(&kind_search->variations, name, NULL))
                vector_push(&batch.items, i);
        }
        parallel_for(batch.items.count, run_variation, &batch);
        vector_free(&batch.items);
    }
    kind_search->varied = model->seen_layers.count;
}

static void run_size_group(size_t index, void *context)
{
    const SearchBatch *batch = context;
    size_t size_group = batch->items.items[index];
    bool is_large = batch->model->size_groups.items[size_group].seen_layers.count > 0;
    if (is_large || index % 64 == 0 ? report_and_continue(batch->wanted)
                                    : !wanted_done(batch->wanted))
        size_group_search(batch->model, size_group, batch->limit, batch->wanted);
}

// The likeliest first.
static void search_size_groups(const ValueModel *model, int limit, WantedHashes *wanted)
{
    const TraitValueModel *sizes = &model->traits[TRAIT_SIZE];
    SearchBatch batch = {wanted, model, .limit = limit - (model->kind == KIND_FC ? FC_PENALTY : 0)};
    vector_each (size, &sizes->choices)
        vector_push(&batch.items,
                    (size_t)((const WeightedValue *)size->value - sizes->values.items));
    parallel_for(batch.items.count, run_size_group, &batch);
    vector_free(&batch.items);
}

// Each pass over the size groups allows costlier candidates than the last. Whatever it finds is
// varied, and so is whatever that finds.
static void search(Decoder *decoder)
{
    WantedHashes *wanted = &decoder->wanted;
    for (int limit = FIRST_LIMIT; limit < MOST_COST && report_and_continue(wanted);
         limit += COST_PER_BIT) {
        do {
            for (size_t i = 0; i < COUNT_OF(decoder->kinds); i++)
                search_variations(&decoder->kinds[i], wanted);
        } while (report_and_continue(wanted) && learn(decoder));
        for (size_t i = 0; i < COUNT_OF(decoder->kinds); i++)
            search_size_groups(&decoder->kinds[i].model, limit, wanted);
        if (report_and_continue(wanted))
            learn(decoder);
    }
}

DecodeReport decode_cache(const Cache *cache, const LayerList *hints, KeyNames *key_names,
                          double deadline, Task *task)
{
    Decoder decoder = {0};
    WantedHashes *wanted = &decoder.wanted;
    wanted_init(wanted, cache, key_names, task, deadline);
    DecodeReport report = {wanted->set.hashes.count, .named_before = wanted->named};
    gather_seeds(cache, hints, &decoder.seeds);
    parallel_for(decoder.seeds.count, try_seed, &decoder);
    if (report_and_continue(wanted)) {
        value_model_init(&decoder.kinds[0].model, KIND_CONV);
        value_model_init(&decoder.kinds[1].model, KIND_FC);
        observe(&decoder, &decoder.seeds);
        learn(&decoder);
        search(&decoder);
    }
    report.named = wanted->named;
    report.candidates = (double)wanted->candidates;
    for (size_t i = 0; i < COUNT_OF(decoder.kinds); i++) {
        value_model_free(&decoder.kinds[i].model);
        map_free(&decoder.kinds[i].variations);
    }
    vector_free(&decoder.seeds);
    wanted_free(wanted);
    return report;
}

double decode_false_match_chance(const DecodeReport *report)
{
    return -expm1(-report->candidates * (double)(report->hashes - report->named_before) * 0x1p-64);
}
