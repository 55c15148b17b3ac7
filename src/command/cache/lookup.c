// cache lookup: the steps that a reader takes for a layer.
#include "cache/edit/foreign_entries.h"
#include "command/cache/editing.h"
#include "layer/spec.h"
#include "layer/variants.h"
#include "select/intel_entries.h"

static void add_step(cJSON *steps, const LookupQuery *query, const Lookup *lookup,
                     const LookupStep *step)
{
    cJSON *row = json_append_object(steps);
    rows_add_units(row, step->units);
    json_add_string(row, "kind", step->kind);
    json_add_string(row, "key", step->key);
    json_add_string(row, "spelling", key_variant_names.names[step->key_variant]);
    bool reached = !lookup->winner || step <= lookup->winner;
    json_add_string(row, "result",
                    query->unread            ? "never read"
                    : step == lookup->winner ? "wins"
                    : step->entry            ? "hidden"
                    : reached                ? "miss"
                                             : "not reached");
    if (step->entry)
        rows_add_value(row, query->cache, step->entry, query->describer);
}

static void add_hidden(cJSON *hidden, const Cache *cache, const Lookup *lookup, Describer describer)
{
    vector_each (step, &lookup->steps)
        for (const CacheEntry *entry = step->entry; entry; entry = entry->next_duplicate)
            if (lookup->winner && entry != lookup->winner->entry)
                cJSON_AddItemToArray(hidden, rows_entry(cache, entry, describer));
}

static void note_doubts(const LookupQuery *query, const Lookup *lookup)
{
    const LookupStep *winner = lookup->winner;
    if (query->reader == READER_OPENVINO && cache_has_bom(query->cache))
        outcome_note(query->outcome,
                     "The file has a byte-order mark, so OpenVINO ignores all of it.");
    if (!winner)
        return;
    if (key_variant_remark(winner->key_variant))
        outcome_note(query->outcome, "%s.", key_variant_remark(winner->key_variant));
    SCOPED_WITH(findings_free) Findings findings = {0};
    if (winner->entry->kernel)
        cache_check_entry(&query->describer.cache_check, query->cache, winner->entry,
                          query->describer.key_names, &findings);
    vector_each (finding, &findings)
        outcome_note(query->outcome, "The search ends there even if the entry can't be used: %s.",
                     finding->message);
}

// Of the variants of layout=any, the first that has an entry.
static Layer variant_to_show(const LookupQuery *query, const Layer *layer)
{
    Variants variants;
    variants_of(layer, &variants);
    for (size_t i = 0; i < variants.count; i++)
        if (lookup_entry(query->cache, query->reader, &variants.items[i], query->units))
            return variants.items[i];
    return variants.items[0];
}

void rows_add_lookup(const LookupQuery *query, Lookup *lookup)
{
    const Cache *cache = query->cache;
    cJSON *data = query->outcome->data;
    Describer describer = query->describer;
    if (query->unread) {
        lookup->winner = NULL;
        outcome_note(query->outcome, "No entry counts: %s.", query->unread);
    }
    json_add_string(data, "never_read", query->unread);
    json_add_integer(data, "units", query->units);
    json_add_string(data, "reader", cache_reader_names.names[query->reader]);
    cJSON *steps = cJSON_AddArrayToObject(data, "steps");
    vector_each (step, &lookup->steps)
        add_step(steps, query, lookup, step);
    cJSON_AddItemToObject(data, "winner",
                          lookup->winner ? rows_entry(cache, lookup->winner->entry, describer)
                                         : cJSON_CreateNull());
    add_hidden(cJSON_AddArrayToObject(data, "hidden"), cache, lookup, describer);
    query->outcome->status = lookup->winner ? STATUS_OK : STATUS_NO;
}

static void report_lookup(const LookupQuery *query, const Layer *layer)
{
    SCOPED_WITH(lookup_free)
    Lookup lookup = lookup_layer(query->cache, query->reader, layer, query->units);
    json_add_owned(query->outcome->data, "layer", spec_format(layer));
    rows_add_lookup(query, &lookup);
    note_doubts(query, &lookup);
}

// Our own caches are versioned too, and we read their entries for any layer.
static void decide_if_read(Context *context, LookupQuery *query, const Layer *layer, bool was_asked)
{
    const Device *device =
        context->requested_device ? context_device(context, IGNORE_ERROR) : context->device;
    if (query->reader == READER_OPENVINO)
        query->unread = intel_never_reads(
            layer, device && device->compute_units == query->units ? device : NULL);
    const CacheEntry *entry = lookup_entry(query->cache, READER_TUNESCOPE, layer, query->units);
    if (query->unread && !was_asked && entry && entry->kernel &&
        (entry->extended || !foreign_is_intel_name(entry->kernel))) {
        query->reader = READER_TUNESCOPE;
        query->unread = NULL;
    }
}

// FILE, or else the current cache. The caller releases it.
static Cache *cache_to_search(Workspace *workspace, const char *path, cJSON *data, Error *error)
{
    const Draft *draft = path ? NULL : open_caches_for_reading(workspace->context, error);
    if (!path && !draft)
        return NULL;
    json_add_string(data, "file", path ? path : draft_path(draft));
    return path ? cache_read(path, false, error) : cache_retain(draft_cache(draft));
}

static bool run_lookup(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    LookupQuery query = {.outcome = outcome};
    Layer layer;
    int reader = -1;
    if (!context_find_layer(workspace->context, invocation->arguments.items[0], &layer, NULL,
                            error) ||
        !invocation_choice(invocation, "as", &cache_reader_names, &reader, error) ||
        !context_units(workspace->context, invocation_value(invocation, "units"), &query.units,
                       error) ||
        !rows_describer(workspace->context, &query.describer, error) ||
        !(query.cache =
              cache_to_search(workspace, invocation_argument(invocation, 1), outcome->data, error)))
        return false;
    query.reader = reader < 0 ? lookup_native_reader(query.cache) : (CacheReader)reader;
    Layer variant = variant_to_show(&query, &layer);
    decide_if_read(workspace->context, &query, &variant, reader >= 0);
    report_lookup(&query, &variant);
    if (!layer_is_concrete(&layer))
        outcome_note(outcome,
                     "Each variant of layout=any has its own key; `explain` weighs them all.");
    cache_release(query.cache);
    return true;
}

static const Option options[] = {
    {"units", "N", "For a device with N compute units; default: the device's"},
    {"as", "openvino|cldnn|cldnn-online|tunescope",
     "Whose steps to take; default: clDNN's in a flat file, else OpenVINO's", COMPLETE_CHOICES},
    {0},
};

const Command cache_lookup_commands[] = {
    {"cache lookup", "LAYER [FILE]", 1, 2, COMPLETE_LAYER, options,
     "Show each step of a layer's lookup, the entry that wins and those it hides",
     "Exit status 1 when there is no entry.", run_lookup},
    {0},
};
