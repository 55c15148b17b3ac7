#include "cache/decode/decode.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "cache/decode/size_search.h"
#include "cache/decode/variation_search.h"
#include "cache/format/record.h"
#include "layer/identity.h"
#include "layer/spec.h"
#include "layer/variants.h"

#include <math.h>

enum {
    FIRST_LIMIT = 25 * COST_PER_BIT,
    FC_HANDICAP = 4 * COST_PER_BIT, // few of a cache's layers are fully connected
};

// One kind's part of the search.
typedef struct {
    Lore lore;
    Map variations; // the names of those done
    size_t varied;  // how many sightings have had theirs
} Branch;

typedef struct {
    Targets targets;
    Branch branches[2];
    Layers seeds;
} Decoder;

// Work for all cores: one variation of some sightings, or some sites up to a limit.
typedef struct {
    Targets *targets;
    const Lore *lore;
    VECTOR(size_t) items;
    Variation variation;
    int limit;
} Batch;

static void add_seed(Layers *seeds, const Layer *layer)
{
    Variants *variants = xmalloc(sizeof *variants);
    variants_of(layer, variants);
    for (size_t i = 0; i < variants->count; i++) {
        Layer spelt;
        vector_push(seeds, variants->items[i]);
        if (spelling_fc_4d(&variants->items[i], &spelt))
            vector_push(seeds, spelt);
    }
    free(variants);
}

static void seed_record(const CacheEntry *entry, const CacheRecord *record, void *seeds)
{
    (void)entry;
    Layer layer;
    Error ignored;
    if (spec_parse(record->layer, &layer, &ignored))
        add_seed(seeds, &layer);
}

static void gather_seeds(const Cache *cache, const LayerList *hints, Layers *seeds)
{
    vector_each (hint, hints)
        add_seed(seeds, &hint->layer);
    record_visit_all(cache, seed_record, seeds);
    Map keys = {0};
    for (size_t i = 0; i < cache_count(cache); i++) {
        const CacheEntry *entry = cache_entry(cache, i);
        Layer layer;
        Error ignored;
        if (!entry->section->kind || map_get(&keys, entry->key, NULL))
            continue;
        map_set(&keys, entry->key, 0);
        if (identity_parse_key(entry->section->kind, entry->key, &layer, &ignored))
            add_seed(seeds, &layer);
    }
    map_free(&keys);
}

// As it is, and with each bias and activation, in both spellings.
static void try_seed(size_t index, void *context)
{
    Decoder *decoder = context;
    Layer layer = decoder->seeds.items[index];
    size_t forms = layer_has_weights(&layer) ? EPILOGUE_FORMS : 0;
    for (size_t form = 0; form <= forms && !targets_done(&decoder->targets); form++) {
        if (form)
            spelling_set_epilogue(&layer, form - 1);
        targets_offer(&decoder->targets, &layer, SPELLING_CURRENT);
        targets_offer(&decoder->targets, &layer, SPELLING_OLD_GROUPS);
        decoder->targets.candidates += 1 + (layer.groups > 1);
    }
}

static void observe(Decoder *decoder, const Layers *layers)
{
    for (size_t i = 0; i < COUNT_OF(decoder->branches); i++) {
        vector_each (layer, layers)
            lore_observe(&decoder->branches[i].lore, layer);
        lore_weigh(&decoder->branches[i].lore);
    }
}

// Returns how many layers have been found since the last time.
static size_t learn(Decoder *decoder)
{
    Layers found = targets_take_found(&decoder->targets);
    size_t count = found.count;
    if (count)
        observe(decoder, &found);
    vector_free(&found);
    return count;
}

static bool go_on(Targets *targets)
{
    double now = clock_now();
    task_report(targets->task,
                fmin(1, (now - targets->start) / (targets->deadline - targets->start)),
                fmax(0, targets->deadline - now), "named %zu of %zu hashes", (size_t)targets->named,
                targets->set.hashes.count);
    return !targets_done(targets);
}

static void run_variation(size_t index, void *context)
{
    const Batch *batch = context;
    if (index % 64 ? !targets_done(batch->targets) : go_on(batch->targets))
        variation_search(batch->lore, &batch->lore->sightings.items[batch->items.items[index]],
                         batch->variation, batch->targets);
}

static void search_variations(Branch *branch, Targets *targets)
{
    const Lore *lore = &branch->lore;
    for (Variation variation = 0; variation < VARIATION_COUNT && go_on(targets); variation++) {
        Batch batch = {targets, lore, .variation = variation};
        for (size_t i = branch->varied; i < lore->sightings.count; i++) {
            char *name = variation_name(lore, &lore->sightings.items[i], variation);
            if (name && !map_get(&branch->variations, name, NULL)) {
                map_set(&branch->variations, name, 0);
                vector_push(&batch.items, i);
            }
            free(name);
        }
        parallel_for(batch.items.count, run_variation, &batch);
        vector_free(&batch.items);
    }
    branch->varied = lore->sightings.count;
}

static void run_site(size_t index, void *context)
{
    const Batch *batch = context;
    size_t site = batch->items.items[index];
    bool is_large = batch->lore->sites.items[site].sightings.count > 0;
    if (is_large || index % 64 == 0 ? go_on(batch->targets) : !targets_done(batch->targets))
        site_search(batch->lore, site, batch->limit, batch->targets);
}

// The likeliest first.
static void search_sites(const Lore *lore, int limit, Targets *targets)
{
    const TraitLore *sizes = &lore->traits[TRAIT_SIZE];
    Batch batch = {targets, lore, .limit = limit - (lore->kind == KIND_FC ? FC_HANDICAP : 0)};
    vector_each (size, &sizes->choices)
        vector_push(&batch.items, (size_t)((const Known *)size->value - sizes->values.items));
    parallel_for(batch.items.count, run_site, &batch);
    vector_free(&batch.items);
}

// Each pass over the sites allows dearer candidates than the last. Whatever it finds is varied, and
// so is whatever that finds.
static void search(Decoder *decoder)
{
    Targets *targets = &decoder->targets;
    for (int limit = FIRST_LIMIT; limit < MOST_COST && go_on(targets); limit += COST_PER_BIT) {
        do {
            for (size_t i = 0; i < COUNT_OF(decoder->branches); i++)
                search_variations(&decoder->branches[i], targets);
        } while (go_on(targets) && learn(decoder));
        for (size_t i = 0; i < COUNT_OF(decoder->branches); i++)
            search_sites(&decoder->branches[i].lore, limit, targets);
        if (go_on(targets))
            learn(decoder);
    }
}

DecodeReport decode_cache(const Cache *cache, const LayerList *hints, Glossary *glossary,
                          double deadline, Task *task)
{
    Decoder decoder = {0};
    Targets *targets = &decoder.targets;
    targets_init(targets, cache, glossary, task, deadline);
    DecodeReport report = {targets->set.hashes.count, .named_before = targets->named};
    gather_seeds(cache, hints, &decoder.seeds);
    parallel_for(decoder.seeds.count, try_seed, &decoder);
    if (go_on(targets)) {
        lore_init(&decoder.branches[0].lore, KIND_CONV);
        lore_init(&decoder.branches[1].lore, KIND_FC);
        observe(&decoder, &decoder.seeds);
        learn(&decoder);
        search(&decoder);
    }
    report.named = targets->named;
    report.candidates = (double)targets->candidates;
    for (size_t i = 0; i < COUNT_OF(decoder.branches); i++) {
        lore_free(&decoder.branches[i].lore);
        map_free(&decoder.branches[i].variations);
    }
    vector_free(&decoder.seeds);
    targets_free(targets);
    return report;
}

double decode_false_match_chance(const DecodeReport *report)
{
    return -expm1(-report->candidates * (double)(report->hashes - report->named_before) * 0x1p-64);
}
