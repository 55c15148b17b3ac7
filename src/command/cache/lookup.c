// cache lookup: the steps that a reader takes for a layer.
#include "command/cache/drafts.h"
#include "command/cache/target.h"
#include "command/workspace.h"
#include "layer/spec.h"
#include "layer/variants.h"

static void add_step(cJSON *steps, const Cache *cache, const Lookup *lookup, const LookupStep *step,
                     Describer describer)
{
    cJSON *row = json_append_object(steps);
    rows_add_units(row, step->units);
    json_add_string(row, "kind", step->kind);
    json_add_string(row, "key", step->key);
    json_add_string(row, "spelling", spelling_names.names[step->spelling]);
    bool reached = !lookup->winner || step <= lookup->winner;
    json_add_string(row, "result",
                    step == lookup->winner ? "wins"
                    : step->entry          ? "hidden"
                    : reached              ? "miss"
                                           : "not reached");
    if (step->entry)
        rows_add_value(row, cache, step->entry, describer);
}

static void add_hidden(cJSON *hidden, const Cache *cache, const Lookup *lookup, Describer describer)
{
    vector_each (step, &lookup->steps)
        for (const CacheEntry *entry = step->entry; entry; entry = entry->next_duplicate)
            if (entry != lookup->winner->entry)
                cJSON_AddItemToArray(hidden, rows_entry(cache, entry, describer));
}

static void note_doubts(const Editing *editing, const Lookup *lookup, CacheReader reader)
{
    const LookupStep *winner = lookup->winner;
    const char *text = cache_text(editing->cache)->data;
    if (reader == READER_OPENVINO && text_skip_bom(text) != text)
        outcome_note(editing->outcome,
                     "The file has a byte-order mark, so OpenVINO ignores all of it.");
    if (!winner)
        return;
    if (spelling_remark(winner->spelling))
        outcome_note(editing->outcome, "Note that %s.", spelling_remark(winner->spelling));
    Findings findings = {0};
    if (winner->entry->kernel)
        judge_entry(&editing->judge, editing->cache, winner->entry,
                    editing_describer(editing).glossary, &findings);
    vector_each (finding, &findings)
        outcome_note(editing->outcome, "The search ends there even if the entry can't be used: %s.",
                     finding->message);
    findings_free(&findings);
}

// Of the variants of layout=any, the first that has an entry.
static Layer variant_to_show(const Cache *cache, CacheReader reader, const Layer *layer,
                             int64_t units)
{
    Variants variants;
    variants_of(layer, &variants);
    for (size_t i = 0; i < variants.count; i++)
        if (lookup_entry(cache, reader, &variants.items[i], units))
            return variants.items[i];
    return variants.items[0];
}

static void report_lookup(const Editing *editing, CacheReader reader, const Layer *layer,
                          int64_t units)
{
    const Cache *cache = editing->cache;
    cJSON *data = editing->outcome->data;
    Describer describer = editing_describer(editing);
    Lookup lookup = lookup_layer(cache, reader, layer, units);
    json_add_string(data, "file", draft_path(editing->draft));
    json_add_owned(data, "layer", spec_format(layer));
    json_add_integer(data, "units", units);
    json_add_string(data, "reader", cache_reader_names.names[reader]);
    cJSON *steps = cJSON_AddArrayToObject(data, "steps");
    vector_each (step, &lookup.steps)
        add_step(steps, cache, &lookup, step, describer);
    cJSON_AddItemToObject(data, "winner",
                          lookup.winner ? rows_entry(cache, lookup.winner->entry, describer)
                                        : cJSON_CreateNull());
    add_hidden(cJSON_AddArrayToObject(data, "hidden"), cache, &lookup, describer);
    note_doubts(editing, &lookup, reader);
    editing->outcome->status = lookup.winner ? STATUS_OK : STATUS_NO;
    lookup_free(&lookup);
}

static bool run_lookup(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    Editing editing;
    Layer layer;
    int64_t units;
    int reader = -1;
    if (!workspace_find_layer(workspace, invocation->arguments.items[0], &layer, NULL, error) ||
        !invocation_choice(invocation, "as", &cache_reader_names, &reader, error) ||
        !editing_begin(&editing, invocation_argument(invocation, 1), workspace, invocation, outcome,
                       error) ||
        !drafts_check_exists(workspace->caches, editing.draft, error) ||
        !editing_units(workspace, invocation, &units, error))
        return false;
    if (reader < 0)
        reader = (int)lookup_native_reader(editing.cache);
    Layer variant = variant_to_show(editing.cache, (CacheReader)reader, &layer, units);
    report_lookup(&editing, (CacheReader)reader, &variant, units);
    if (!layer_is_concrete(&layer))
        outcome_note(outcome,
                     "Each variant of layout=any has its own key; `explain` weighs them all.");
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
