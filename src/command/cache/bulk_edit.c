// The edits that go through a whole cache: cache dedupe, prune and copy.
#include "cache/edit/bulk_edit.h"
#include "command/cache/editing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool run_dedupe(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    Editing editing;
    if (!editing_begin_on_file(&editing, workspace, invocation, outcome, error))
        return false;
    size_t removed;
    Cache *edited = bulk_dedupe(editing.editor.cache, &removed);
    return editing_commit_checked(&editing, edited, removed, "removed", error);
}

// Whether its only filter is --units, so that it names whole sections and not layers.
static bool names_sections(const Invocation *invocation)
{
    vector_each (use, &invocation->options)
        if (rows_is_filter(use) && strcmp(use->option->name, "units") != 0)
            return false;
    return true;
}

static void prune(const Editing *editing, const CacheEntries *entries)
{
    Outcome *outcome = editing->outcome;
    PruneReport report;
    Cache *pruned =
        bulk_prune(editing->editor.cache, entries,
                   names_sections(editing->invocation) ? editing->editor.units : NULL, &report);
    vector_each (section, &report.sections)
        outcome_note(outcome, "The empty section %s goes too.", *section);
    if (report.uncovered)
        outcome_note(
            outcome,
            "Shadowed duplicates take the place of %zu of them; `cache dedupe` first avoids that.",
            report.uncovered);
    outcome->status = entries->count || report.sections.count ? STATUS_OK : STATUS_NO;
    strings_free(&report.sections);
    editing_commit(editing, pruned, entries->count, "removed");
}

static bool select_for_pruning(ReadJob *read_job, Error *error)
{
    read_job->product = xcalloc(1, sizeof(CacheEntries));
    return rows_select(read_job->invocation, read_job->cache, read_job->describer,
                       read_job->product, error);
}

static bool prune_selected(ReadJob *read_job, Workspace *workspace, Error *error)
{
    Editing editing;
    if (!editing_begin(&editing, NULL, workspace, read_job->invocation, read_job->outcome, error))
        return false;
    if (editing.editor.cache != read_job->cache)
        return error_set(error, ERROR_USAGE,
                         "the cache was changed meanwhile, so nothing is pruned");
    prune(&editing, read_job->product);
    return true;
}

static void release_selected(void *entries)
{
    vector_free((CacheEntries *)entries);
    free(entries);
}

static bool run_prune(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    ReadJobType linting = {select_for_pruning,     NEEDS_OPEN_CACHE | NEEDS_DESCRIBER,
                           prune_selected,         release_selected,
                           .returns_number = true, .only_reads = true};
    if (!rows_have_filter(invocation))
        return error_set(
            error, ERROR_USAGE,
            "cache prune needs a filter, such as --kernel GLOB; --key '*' removes everything");
    Editing editing;
    if (!editing_begin_on_file(&editing, workspace, invocation, outcome, error))
        return false;
    // Linting takes seconds in a large cache.
    if (invocation_has(invocation, "finding") && cache_count(editing.editor.cache))
        return read_job_start(linting, workspace, invocation, outcome, error);
    SCOPED CacheEntries entries = {0};
    if (!rows_select(invocation, editing.editor.cache, editing_describer(&editing), &entries,
                     error))
        return false;
    prune(&editing, &entries);
    return true;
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
    SCOPED CacheEntries entries = {0};
    if (!editing_begin_on_file(&editing, workspace, invocation, outcome, error) ||
        !rows_select(invocation, editing.editor.cache, editing_describer(&editing), &entries,
                     error))
        return false;
    SectionCopy copy = {from, to, names_sections(invocation), invocation_has(invocation, "move"),
                        invocation_has(invocation, "overwrite")};
    Cache *edited = bulk_copy(editing.editor.cache, &entries, &copy);
    if (copy.kept)
        outcome_note(outcome, "Section %s keeps its own value for %zu; --overwrite replaces those.",
                     to, copy.kept);
    if (!copy.found)
        outcome_note(outcome, "Section %s has no such entries.", from);
    outcome->status = copy.found ? STATUS_OK : STATUS_NO;
    return editing_commit_checked(&editing, edited, copy.copied, copy.moves ? "moved" : "copied",
                                  error);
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

const Command cache_bulk_commands[] = {
    {"cache dedupe", "[FILE]", 0, 1, COMPLETE_PATH, dedupe_options,
     "Remove shadowed duplicates, keeping the entries that take effect", NULL, run_dedupe},
    {"cache prune", "[FILE]", 0, 1, COMPLETE_PATH, prune_options,
     "Remove the entries that `cache list` shows for the same filters",
     "Exit status 1 when there is nothing to remove.", run_prune},
    {"cache copy", "[FILE]", 0, 1, COMPLETE_PATH, copy_options,
     "Copy entries to another compute-unit section", NULL, run_copy},
    {0},
};
