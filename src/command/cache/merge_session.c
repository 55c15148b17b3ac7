// The `merge` commands, which settle a merge's conflicts one by one.
#include "base/file.h"
#include "base/number.h"
#include "cache/edit/rebase.h"
#include "command/cache/editing.h"
#include "command/cache/merging.h"
#include "command/cache/output.h"
#include "command/workspace.h"

#include <string.h>

enum { DEFAULT_ROWS = 50 };

static MergeSession *require_session(const Workspace *workspace, Error *error)
{
    MergeSession *session = open_caches_merge(workspace->context);
    if (!session)
        error_set(error, ERROR_USAGE, "no merge is open; start one with `merge open A B...`");
    return session;
}

static bool work_open(ReadJob *read_job, Error *error)
{
    read_job->product = merging_read(read_job, error);
    return read_job->product && task_continue(read_job->task, error);
}

static bool finish_open(ReadJob *read_job, Workspace *workspace, Error *error)
{
    (void)error;
    merging_add_summary(read_job->outcome.data, read_job->product);
    open_caches_set_merge(workspace->context, read_job->product);
    read_job->product = NULL;
    return true;
}

static void release_session(void *session)
{
    merge_session_free(session);
}

static bool run_open(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    static const ReadJobType type = {work_open, finish_open, release_session, .only_reads = true};
    const MergeSession *session = open_caches_merge(workspace->context);
    if (session && session->unsaved)
        return error_set(error, ERROR_USAGE,
                         "the open merge has unsaved picks; `merge save -o OUT` keeps them, and "
                         "`merge close` drops them");
    return read_job_start(&type, NEEDS_NAMES | NEEDS_CACHE_CHECK | READS_ARGUMENTS, workspace,
                          invocation, outcome, error);
}

// For the commands that show rows.
static MergeSession *begin_listing(Workspace *workspace, const Invocation *invocation,
                                   CacheCheck *cache_check, int64_t *limit, Error *error)
{
    *limit = DEFAULT_ROWS;
    MergeSession *session = require_session(workspace, error);
    return session && context_cache_check(workspace->context, cache_check, error) &&
                   invocation_integer(invocation, "limit", 0, INT32_MAX, limit, error)
               ? session
               : NULL;
}

static bool run_list(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    CacheCheck cache_check;
    int64_t limit;
    int state = -1;
    const MergeSession *session = begin_listing(workspace, invocation, &cache_check, &limit, error);
    if (!session || !invocation_choice(invocation, "state", &row_state_names, &state, error))
        return false;
    Describer describer = {open_caches_key_names(workspace->context), &cache_check};
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "rows");
    int64_t matched = 0;
    for (size_t i = 0; i < session->merge->rows.count; i++)
        if ((state < 0 || (int)session->merge->rows.items[i].state == state) && matched++ < limit)
            cJSON_AddItemToArray(rows, merging_row(session, i, describer));
    json_add_integer(outcome->data, "matched", matched);
    merging_add_summary(outcome->data, session);
    return true;
}

// The number of the file, from 1, or 0. Its name without the folder will do, if no other has that.
static int64_t find_side(const Strings *paths, const char *word)
{
    int64_t named = 0, matches = 0;
    for (size_t i = 0; i < paths->count; i++) {
        if (file_is_same(paths->items[i], word))
            return (int64_t)i + 1;
        if (strcmp(basename(paths->items[i]), word) == 0 && !matches++)
            named = (int64_t)i + 1;
    }
    return matches == 1 ? named : 0;
}

static bool read_side(const MergeSession *session, const char *word, int64_t *side, Error *error)
{
    if (cache_parse_number(word, NULL))
        return number_parse_integer(word, 0, (int64_t)session->paths.count, side, error) ||
               error_prefix(error, "SIDE is a file of the merge, or its number");
    if ((*side = find_side(&session->paths, word)))
        return true;
    char *files = strings_join(&session->paths, 0, ", ");
    error_set(error, ERROR_USAGE, "'%s' isn't one of the merge's files: %s", word, files);
    free(files);
    return false;
}

static bool run_pick(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    MergeSession *session = require_session(workspace, error);
    int64_t row, side;
    if (!session || !read_side(session, invocation->arguments.items[1], &side, error))
        return false;
    if (!session->merge->contested)
        return error_set(error, ERROR_USAGE,
                         "this merge has no conflicts, so there is nothing to pick");
    if (!number_parse_integer(invocation->arguments.items[0], 1, (int64_t)session->merge->contested,
                              &row, error))
        return error_prefix(error, "ROW is one of the conflicts in `merge list`");
    merge_pick(session->merge, (size_t)row - 1, side ? (int)side - 1 : NO_SIDE);
    session->unsaved = true;
    merging_add_summary(outcome->data, session);
    return true;
}

static bool run_policy(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    MergeSession *session = require_session(workspace, error);
    int policy =
        session ? names_require(&merge_policy_names, invocation->arguments.items[0], error) : -1;
    if (policy < 0)
        return false;
    size_t settled = merge_apply_policy(session->merge, (MergePolicy)policy);
    session->unsaved |= settled > 0;
    json_add_integer(outcome->data, "changed", (int64_t)settled);
    merging_add_summary(outcome->data, session);
    if (policy == POLICY_FASTEST && merge_conflicts(session->merge))
        outcome_note(outcome, FASTEST_REMARK);
    return true;
}

static bool run_preview(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    CacheCheck cache_check;
    int64_t limit;
    const MergeSession *session = begin_listing(workspace, invocation, &cache_check, &limit, error);
    if (!session)
        return false;
    Cache *result = merge_result(session->merge);
    json_add_integer(outcome->data, "entries", (int64_t)cache_count(result));
    rows_add_diff(outcome->data, session->merge->sides.items[0], result,
                  (Describer){open_caches_key_names(workspace->context), &cache_check},
                  (size_t)limit);
    merging_add_summary(outcome->data, session);
    cache_release(result);
    return true;
}

// What the merge read from `path`, if that is one of its sides.
static const Cache *side_at(const MergeSession *session, const char *path)
{
    for (size_t i = 0; i < session->paths.count; i++)
        if (file_is_same(session->paths.items[i], path))
            return session->merge->sides.items[i];
    return NULL;
}

// A side may have been tuned further since the merge was opened, and that must not be lost.
static Cache *with_news(const Cache *result, const Cache *side, const char *path, Error *error)
{
    Cache *on_disk = cache_read_again(path, side, error);
    if (!on_disk)
        return NULL;
    SaveConflicts conflicts = {0};
    Cache *folded = rebase_changes(side, result, on_disk, PREFER_OURS, &conflicts);
    cache_release(on_disk);
    if (conflicts.list.count) {
        error_set(
            error, ERROR_INPUT,
            "%s has changed since `merge open`, in %zu of the entries that the merge changes; "
            "save to another file, and merge the two",
            path, conflicts.list.count);
        cache_release(folded);
        folded = NULL;
    }
    conflicts_free(&conflicts);
    return folded;
}

static bool save_session(MergeSession *session, const Cache *merged, const CacheOutput *output,
                         Outcome *outcome, Error *error)
{
    const Cache *side = side_at(session, output->path);
    Cache *result = side ? with_news(merged, side, output->path, error) : cache_retain(merged);
    bool ok = result && cache_output_write(output, result, side ? side : result, error);
    if (ok) {
        session->unsaved = false;
        json_add_integer(outcome->data, "entries", (int64_t)cache_count(result));
        json_add_string(outcome->data, "output", output->path);
    }
    cache_release(result);
    return ok;
}

static bool run_save(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    MergeSession *session = require_session(workspace, error);
    CacheOutput output;
    if (!session || !cache_output_open(&output, invocation, error))
        return false;
    merging_add_summary(outcome->data, session);
    bool is_settled = !merge_conflicts(session->merge);
    if (!is_settled) {
        outcome->status = STATUS_NO;
        outcome_note(
            outcome,
            "Nothing was written: settle the conflicts with `merge pick` or `merge policy`.");
    }
    CacheCheck cache_check;
    Cache *merged = is_settled ? merge_result(session->merge) : NULL;
    bool ok =
        !merged || (context_cache_check(workspace->context, &cache_check, error) &&
                    merging_check(session, merged, &cache_check, invocation, outcome, error) &&
                    save_session(session, merged, &output, outcome, error));
    cache_release(merged);
    cache_output_close(&output);
    return ok;
}

static bool run_close(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    (void)invocation;
    if (!require_session(workspace, error))
        return false;
    open_caches_set_merge(workspace->context, NULL);
    outcome_say(outcome, "Closed the merge.");
    return true;
}

static const Option open_options[] = {BASE_OPTION, {0}};
static const Option list_options[] = {
    {"state", "conflict|settled|clean", "Only these rows", COMPLETE_CHOICES},
    {"limit", "N", "At most this many rows; default: 50"},
    {0},
};
static const Option preview_options[] = {{"limit", "N", "At most this many of each; default: 50"},
                                         {0}};
static const Option save_options[] = {
    OUTPUT_OPTION("The file to write, which may be one of those merged"), SIDE_EFFECTS_OPTION, {0}};

const Command merge_session_commands[] = {
    {"merge open", "A B...", 2, ANY_NUMBER, COMPLETE_PATH, open_options,
     "Start a merge whose conflicts are settled one by one",
     "The rules are those of `cache merge`.", run_open},
    {"merge list", "", 0, 0, COMPLETE_NOTHING, list_options,
     "List the entries in which the files differ, conflicts first", NULL, run_list},
    {"merge pick", "ROW SIDE", 2, 2, COMPLETE_NOTHING, NULL, "Settle a conflict for one file",
     "SIDE is the file or its number; 0 opens the conflict again.", run_pick},
    {"merge policy", "first|last|fastest", 1, 1, COMPLETE_CHOICES, NULL,
     "Settle the open conflicts by a policy", NULL, run_policy},
    {"merge preview", "", 0, 0, COMPLETE_NOTHING, preview_options,
     "Show how the result differs from the first file", NULL, run_preview},
    {"merge save", "", 0, 0, COMPLETE_NOTHING, save_options, "Write the result of the merge",
     "While a conflict is open, nothing is written and the exit status is 1.", run_save},
    {"merge close", "", 0, 0, COMPLETE_NOTHING, NULL, "Drop the merge and its picks", NULL,
     run_close},
    {0},
};
