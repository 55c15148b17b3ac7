// The edits that sweep a whole cache: cache dedupe, prune and copy.
#include "cache/format/collisions.h"
#include "cache/format/lookup.h"
#include "command/cache/editing.h"
#include "command/cache/read_job.h"
#include "command/workspace.h"
#include "layer/identity.h"

#include <fnmatch.h>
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
    Edit *edit = editing_edit(&editing);
    for (size_t i = 0; i < cache_count(editing.cache); i++) {
        const CacheEntry *entry = cache_entry(editing.cache, i);
        if (entry->shadowed_by && !lookup_cldnn_reads(editing.cache, entry))
            edit_remove(edit, entry);
    }
    return editing_finish(&editing, edit, "removed", error);
}

// Whether its only filter is --units, so that it names whole sections and not layers.
static bool names_sections(const Invocation *invocation)
{
    vector_each (use, &invocation->options)
        if (rows_is_filter(use) && strcmp(use->option->name, "units") != 0)
            return false;
    return true;
}

// An emptied section still keeps clDNN from section 24, and this is how to be rid of it.
static size_t remove_empty_sections(const Editing *editing, Edit *edit)
{
    size_t count = 0;
    for (size_t i = 1; i < cache_section_count(editing->cache); i++) {
        const CacheSection *section = cache_section(editing->cache, i);
        if (section->is_object && !section->members && strcmp(section->version, "flat") == 0 &&
            fnmatch(invocation_value(editing->invocation, "units"), section->units, 0) == 0) {
            edit_remove_section(edit, section);
            outcome_note(editing->outcome, "The empty section %s goes too.", section->units);
            count++;
        }
    }
    return count;
}

static void prune(const Editing *editing, const CacheEntries *entries)
{
    Outcome *outcome = editing->outcome;
    bool by_section = names_sections(editing->invocation);
    Edit *edit = by_section ? edit_begin(editing->cache) : editing_edit(editing);
    size_t sections = by_section ? remove_empty_sections(editing, edit) : 0;
    vector_each (entry, entries)
        edit_remove(edit, *entry);
    Cache *pruned = edit_finish(edit);
    size_t uncovered = 0;
    vector_each (entry, entries)
        uncovered += !(*entry)->shadowed_by && (*entry)->next_duplicate &&
                     cache_find(pruned, cache_address(*entry));
    if (uncovered)
        outcome_note(
            outcome,
            "Shadowed duplicates take the place of %zu of them; `cache dedupe` first avoids that.",
            uncovered);
    outcome->status = entries->count || sections ? STATUS_OK : STATUS_NO;
    editing_commit(editing, pruned, entries->count, "removed");
}

static bool select_for_pruning(ReadJob *read_job, Error *error)
{
    read_job->product = xcalloc(1, sizeof(CacheEntries));
    return rows_select(&read_job->invocation, read_job->open,
                       (Describer){read_job->key_names, &read_job->cache_check}, read_job->product,
                       error);
}

static bool prune_selected(ReadJob *read_job, Workspace *workspace, Error *error)
{
    Editing editing;
    if (!editing_begin(&editing, NULL, workspace, &read_job->invocation, &read_job->outcome, error))
        return false;
    if (editing.cache != read_job->open)
        return error_set(error, ERROR_USAGE,
                         "the cache was changed meanwhile, so nothing is pruned");
    prune(&editing, read_job->product);
    return true;
}

static void release_selected(void *entries)
{
    if (entries)
        vector_free((CacheEntries *)entries);
    free(entries);
}

static bool run_prune(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    static const ReadJobType linting = {select_for_pruning, prune_selected, release_selected,
                                        .returns_number = true, .only_reads = true};
    if (!rows_have_filter(invocation))
        return error_set(
            error, ERROR_USAGE,
            "cache prune needs a filter, such as --kernel GLOB; --key '*' removes everything");
    Editing editing;
    if (!begin_on_file(&editing, workspace, invocation, outcome, error))
        return false;
    // Linting takes seconds in a large cache.
    if (invocation_has(invocation, "finding") && cache_count(editing.cache))
        return read_job_start(&linting, NEEDS_OPEN_CACHE | NEEDS_NAMES | NEEDS_CACHE_CHECK,
                              workspace, invocation, outcome, error);
    CacheEntries entries = {0};
    if (!rows_select(invocation, editing.cache, editing_describer(&editing), &entries, error))
        return false;
    prune(&editing, &entries);
    vector_free(&entries);
    return true;
}

// Whether a copy of the entry, a key, would hide a hash of that section that says something else.
static bool would_hide_a_hash(const Cache *cache, const CacheEntry *entry, const char *to)
{
    Layer layer;
    if (!entry->section->kind ||
        !identity_parse_key(entry->section->kind, entry->key, &layer, &(Error){0}))
        return false;
    bool hides = false;
    HiddenEntries twins = collision_hidden_by_key(cache, to, &layer);
    vector_each (twin, &twins)
        hides |= strcmp(twin->entry->section->units, to) == 0 &&
                 !cache_same_value(cache, entry, cache, twin->entry);
    vector_free(&twins);
    return hides;
}

// A move of everything takes the section along, and a copy of a flat section is flat.
static Edit *begin_copy(const Editing *editing, const char *from, const char *to)
{
    Strings flat = lookup_flat_names(editing->cache), kept = {0};
    vector_each (name, &flat)
        if (strcmp(*name, from) != 0 || !names_sections(editing->invocation))
            strings_add(&kept, *name);
    if (strings_contain(&flat, from))
        strings_add(&kept, to);
    strings_free(&flat);
    Edit *edit = edit_begin(editing->cache);
    edit_keep_flat(edit, kept);
    return edit;
}

static bool copy_entries(const Editing *editing, const CacheEntries *entries, const char *from,
                         const char *to, Error *error)
{
    bool moves = invocation_has(editing->invocation, "move");
    bool overwrites = invocation_has(editing->invocation, "overwrite");
    size_t found = 0, copied = 0, kept = 0;
    Edit *edit = begin_copy(editing, from, to);
    vector_each (item, entries) {
        const CacheEntry *entry = *item;
        if (entry->shadowed_by || strcmp(entry->section->units, from) != 0)
            continue;
        found++;
        CacheAddress address = {to, entry->section->kind, entry->key};
        const CacheEntry *there = cache_find(editing->cache, address);
        bool same = cache_same_value(editing->cache, entry, editing->cache, there);
        if (!overwrites && (there ? !same : would_hide_a_hash(editing->cache, entry, to))) {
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
    return editing_commit_checked(editing, edit_finish(edit), copied, moves ? "moved" : "copied",
                                  error);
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
    bool ok = copy_entries(&editing, &entries, from, to, error);
    vector_free(&entries);
    return ok;
}

static const Option dedupe_options[] = {DRY_RUN_OPTION, {0}};
static const Option prune_options[] = {FILTER_OPTIONS, DRY_RUN_OPTION, {0}};

static const Option copy_options[] = {
    {"from", "N", "The section to copy from"},
    {"to", "N", "The section to copy to"},
    {"overwrite", NULL, "Replace the entries that are there already"},
    {"move", NULL, "Remove what was copied"},
    SIDE_EFFECTS_OPTION,
    FILTER_OPTIONS,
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
    {0},
};
