// cache diff and cache apply.
#include "base/file.h"
#include "cache/edit/patch.h"
#include "command/cache/editing.h"

typedef enum { APPLY_FAIL, APPLY_KEEP, APPLY_OVERWRITE } ApplyPolicy;

static bool work_diff(ReadJob *read_job, Error *error)
{
    const Strings *paths = &read_job->invocation->arguments;
    int64_t limit = INT32_MAX;
    if (!invocation_integer(read_job->invocation, "limit", 0, INT32_MAX, &limit, error))
        return false;
    SCOPED_CACHE Cache *a =
        paths->count ? cache_read(paths->items[0], false, error) : cache_retain(read_job->saved);
    SCOPED_CACHE Cache *b = !a                ? NULL
                            : read_job->cache ? cache_retain(read_job->cache)
                                              : cache_read(paths->items[1], false, error);
    if (!b)
        return false;
    json_add_integer(read_job->outcome->data, "tunescope_diff", DIFF_VERSION);
    if (rows_add_diff(read_job->outcome->data, a, b, read_job->describer, (size_t)limit))
        read_job->outcome->status = STATUS_NO;
    return true;
}

static bool run_diff(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    unsigned needs = invocation->arguments.count < 2 ? NEEDS_OPEN_CACHE : READS_ARGUMENTS;
    ReadJobType type = {work_diff, needs | NEEDS_DESCRIBER, .only_reads = true};
    return read_job_start(type, workspace, invocation, outcome, error);
}

static bool apply_patch(const Editing *editing, const Patch *patch, ApplyPolicy policy,
                        Error *error)
{
    Outcome *outcome = editing->outcome;
    PatchReport report;
    Cache *patched = patch_apply(patch, editing->editor.cache, policy == APPLY_OVERWRITE, &report);
    cJSON *conflicts = cJSON_AddArrayToObject(outcome->data, "conflicts");
    vector_each (entry, &report.unexpected)
        cJSON_AddItemToArray(conflicts,
                             rows_entry(editing->editor.cache, *entry, editing_describer(editing)));
    vector_free(&report.unexpected);
    if (conflicts->child && policy == APPLY_FAIL) {
        cache_release(patched);
        outcome->status = STATUS_NO;
        outcome_note(outcome, "Nothing was applied: choose --on-conflict keep or overwrite.");
        editing_commit(editing, cache_retain(editing->editor.cache), 0, "changed");
        return true;
    }
    if (cache_format(editing->editor.cache) == FORMAT_FLAT && cache_format(patched) != FORMAT_FLAT)
        outcome_note(outcome, "The file becomes mixed: clDNN reads its flat sections, and OpenVINO "
                              "the version_2 keys as well.");
    if (report.missing)
        outcome_note(outcome, "The cache lacked %zu of the entries to change, so they are added.",
                     report.missing);
    if (patch->left_out)
        outcome_note(
            outcome,
            "The diff leaves out %zu of the changes that it counts: was it made with --limit?",
            patch->left_out);
    return editing_commit_checked(editing, patched, report.changed, "changed", error);
}

static bool run_apply(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    static const char *const policies[] = {"fail", "keep", "overwrite"};
    int policy = APPLY_FAIL;
    if (!invocation_choice(invocation, "on-conflict", &(Names)NAMES("policy", policies), &policy,
                           error))
        return false;
    const char *path = invocation->arguments.items[0];
    SCOPED char *text = file_read_text(path, MOST_CACHE_BYTES, error);
    SCOPED_WITH(patch_free) Patch patch = {0};
    Editing editing;
    return text && patch_parse(text, path, &patch, error) &&
           editing_begin(&editing, invocation_argument(invocation, 1), workspace, invocation,
                         outcome, error) &&
           apply_patch(&editing, &patch, (ApplyPolicy)policy, error);
}

static const Option diff_options[] = {
    {"limit", "N", "List at most this many of each: added, removed and changed"},
    {0},
};

static const Option apply_options[] = {
    {"on-conflict", "fail|keep|overwrite",
     "For an entry with a value that the diff doesn't expect; default: fail", COMPLETE_CHOICES},
    SIDE_EFFECTS_OPTION,
    DRY_RUN_OPTION,
    {0},
};

const Command cache_diff_commands[] = {
    {"cache diff", "[A [B]]", 0, 2, COMPLETE_PATH, diff_options,
     "Compare the entries that take effect in two caches",
     "B is the open cache unless it is given, and A that cache's file, so without arguments it "
     "shows the unsaved edits. Exit status 1 when they differ.",
     run_diff},
    {"cache apply", "DIFF [FILE]", 1, 2, COMPLETE_PATH, apply_options,
     "Make the changes that `cache diff --json` printed", NULL, run_apply},
    {0},
};
