// The edits that sweep a whole cache: cache dedupe, prune, copy and convert.
#include "cache/convert.h"
#include "command/cache/drafts.h"
#include "command/cache/editing.h"
#include "command/cache/output.h"
#include "command/workspace.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool begin_on_file(Editing *editing, Workspace *workspace, const Invocation *invocation,
                          Outcome *outcome, Error *error)
{
    return editing_begin(editing, invocation_argument(invocation, 0), workspace, invocation,
                         outcome, error);
}

static bool run_dedupe(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    Editing editing;
    if (!begin_on_file(&editing, workspace, invocation, outcome, error))
        return false;
    Edit *edit = edit_begin(editing.cache);
    for (size_t i = 0; i < cache_count(editing.cache); i++)
        if (cache_entry(editing.cache, i)->shadowed_by)
            edit_remove(edit, cache_entry(editing.cache, i));
    editing_finish(&editing, edit, "removed");
    return true;
}

static bool run_prune(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    if (!rows_have_filter(invocation))
        return error_set(
            error, ERROR_USAGE,
            "cache prune needs a filter, such as --kernel GLOB; --key '*' removes everything");
    Editing editing;
    CacheEntries entries = {0};
    if (!begin_on_file(&editing, workspace, invocation, outcome, error) ||
        !rows_select(invocation, editing.cache, editing_describer(&editing), &entries, error))
        return false;
    Edit *edit = edit_begin(editing.cache);
    vector_each (entry, &entries)
        edit_remove(edit, *entry);
    Cache *pruned = edit_finish(edit);
    size_t uncovered = 0;
    vector_each (entry, &entries)
        uncovered += !(*entry)->shadowed_by && (*entry)->next_duplicate &&
                     cache_find(pruned, cache_address(*entry));
    if (uncovered)
        outcome_note(
            outcome,
            "Shadowed duplicates take the place of %zu of them; `cache dedupe` first avoids that.",
            uncovered);
    outcome->status = entries.count ? STATUS_OK : STATUS_NO;
    editing_commit(&editing, pruned, entries.count, "removed");
    vector_free(&entries);
    return true;
}

static void copy_entries(const Editing *editing, const CacheEntries *entries, const char *from,
                         const char *to)
{
    bool moves = invocation_has(editing->invocation, "move");
    bool overwrites = invocation_has(editing->invocation, "overwrite");
    size_t found = 0, copied = 0, kept = 0;
    Edit *edit = edit_begin(editing->cache);
    vector_each (item, entries) {
        const CacheEntry *entry = *item;
        if (entry->shadowed_by || strcmp(entry->section->units, from) != 0)
            continue;
        found++;
        CacheAddress address = {to, entry->section->kind, entry->key};
        const CacheEntry *there = cache_find(editing->cache, address);
        bool same = cache_same_value(editing->cache, entry, editing->cache, there);
        if (there && !same && !overwrites) {
            kept++;
            continue;
        }
        edit_copy(edit, address, editing->cache, entry);
        if (moves)
            edit_set(edit, cache_address(entry), NULL);
        copied += moves || !same;
    }
    if (kept)
        outcome_note(editing->outcome,
                     "Section %s keeps its own value for %zu; --overwrite replaces those.", to,
                     kept);
    if (!found)
        outcome_note(editing->outcome, "Section %s has no such entries.", from);
    editing->outcome->status = found ? STATUS_OK : STATUS_NO;
    editing_commit(editing, edit_finish(edit), copied, moves ? "moved" : "copied");
}

static bool run_copy(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    const char *from =
        invocation_value(invocation, invocation_has(invocation, "from") ? "from" : "units");
    int64_t units = -1;
    if (!invocation_integer(invocation, "to", 0, INT32_MAX, &units, error))
        return false;
    char to[24];
    snprintf(to, sizeof to, "%" PRId64, units);
    if (!from || units < 0 || strcmp(from, to) == 0)
        return error_set(error, ERROR_USAGE,
                         "cache copy needs two different sections, as --from N --to N");
    Editing editing;
    CacheEntries entries = {0};
    if (!begin_on_file(&editing, workspace, invocation, outcome, error) ||
        !rows_select(invocation, editing.cache, editing_describer(&editing), &entries, error))
        return false;
    copy_entries(&editing, &entries, from, to);
    vector_free(&entries);
    return true;
}

static void report_conversion(const Editing *editing, const Conversion *conversion)
{
    Outcome *outcome = editing->outcome;
    json_add_integer(outcome->data, "rehashed", (int64_t)conversion->rehashed);
    cJSON *dropped = cJSON_AddArrayToObject(outcome->data, "dropped");
    vector_each (entry, &conversion->dropped)
        cJSON_AddItemToArray(dropped,
                             rows_entry(editing->cache, *entry, editing_describer(editing)));
    if (conversion->rehashed)
        outcome_note(
            outcome,
            "A key serves every bias and activation, but a hash only one. The %zu version_2 "
            "entries now serve the layers in their records, or else bias=yes act=none.",
            conversion->rehashed);
}

// The entries that move, or gain a new key.
static size_t count_converted(const Cache *cache, CacheFormat format)
{
    size_t count = 0;
    for (size_t i = 0; i < cache_count(cache); i++)
        count += (strcmp(cache_entry(cache, i)->section->version, "flat") == 0) !=
                 (format == FORMAT_FLAT);
    return count;
}

// Takes over `converted`. The cache's own file is saved rather than replaced, which keeps what
// others write to it meanwhile.
static bool finish_conversion(const Editing *editing, Cache *converted, size_t changed,
                              Error *error)
{
    const char *output = invocation_has(editing->invocation, "dry-run")
                             ? NULL
                             : invocation_value(editing->invocation, "output");
    OpenFile *file = output ? drafts_find(editing->workspace->caches, output) : NULL;
    bool in_place = file && file->draft == editing->draft, ok = true;
    if (output)
        json_add_string(editing->outcome->data, "output", output);
    if (output && !in_place) {
        ok = output_replace(editing->invocation, converted, editing->cache, error);
        cache_release(converted);
        converted = cache_retain(editing->cache);
    }
    editing_commit(editing, converted, changed, "converted");
    return in_place ? drafts_save_or_fail(file, error) : ok;
}

static bool run_convert(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    const Names targets = {"format", cache_format_names.names, FORMAT_MIXED};
    int format = -1;
    if (!invocation_choice(invocation, "to", &targets, &format, error))
        return false;
    if (format < 0)
        return error_set(error, ERROR_USAGE, "cache convert needs --to flat or --to versioned");
    Editing editing;
    if (!begin_on_file(&editing, workspace, invocation, outcome, error))
        return false;
    Conversion conversion = {0};
    Cache *converted = format == FORMAT_FLAT ? convert_to_flat(editing.cache, &conversion)
                                             : convert_to_versioned(editing.cache);
    if (format == FORMAT_FLAT && cache_count(converted) && cache_format(converted) != FORMAT_FLAT) {
        vector_free(&conversion.dropped);
        cache_release(converted);
        return error_set(
            error, ERROR_INPUT,
            "%s has a section with a version's name, so it can't be flat; see `cache lint`",
            draft_path(editing.draft));
    }
    size_t changed = count_converted(editing.cache, (CacheFormat)format) - conversion.dropped.count;
    report_conversion(&editing, &conversion);
    vector_free(&conversion.dropped);
    if (format == FORMAT_VERSIONED && changed)
        outcome_note(outcome, "Hashes stay hashes, under version_1. " CLDNN_RELEASE
                              " reads only flat files.");
    return finish_conversion(&editing, converted, changed, error);
}

static const Option dedupe_options[] = {DRY_RUN_OPTION, {0}};
static const Option prune_options[] = {FILTER_OPTIONS, DRY_RUN_OPTION, {0}};

static const Option copy_options[] = {
    {"from", "N", "The section to copy from"},
    {"to", "N", "The section to copy to"},
    {"overwrite", NULL, "Replace the entries that are there already"},
    {"move", NULL, "Remove what was copied"},
    FILTER_OPTIONS,
    DRY_RUN_OPTION,
    {0},
};

static const Option convert_options[] = {
    {"to", "flat|versioned", "The format to convert to", COMPLETE_CHOICES},
    OUTPUT_OPTION("Write the result there, and leave the cache as it is"),
    DRY_RUN_OPTION,
    {0},
};

const Command cache_sweep_commands[] = {
    {"cache dedupe", "[FILE]", 0, 1, COMPLETE_PATH, dedupe_options,
     "Remove shadowed duplicates, keeping the entries that take effect", NULL, run_dedupe},
    {"cache prune", "[FILE]", 0, 1, COMPLETE_PATH, prune_options,
     "Remove the entries that `cache list` shows for the same filters",
     "Exit status 1 when there is nothing to remove.", run_prune},
    {"cache copy", "[FILE]", 0, 1, COMPLETE_PATH, copy_options,
     "Copy entries to another compute-unit section", NULL, run_copy},
    {"cache convert", "[FILE]", 0, 1, COMPLETE_PATH, convert_options,
     "Convert between the flat and the versioned format",
     "To flat, each version_2 key becomes a hash, and the command says what can't be carried over.",
     run_convert},
    {0},
};
