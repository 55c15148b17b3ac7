// Reading and reporting a merge, and `cache merge`, which does a whole one at once.
#include "command/cache/merging.h"

#include "base/file.h"
#include "cache/edit/foreign_entries.h"
#include "command/cache/editing.h"
#include "command/cache/output.h"

MergeSession *merging_read(const ReadJob *read_job, Error *error)
{
    const Strings *paths = &read_job->invocation.arguments;
    const char *base_path = invocation_value(&read_job->invocation, "base");
    Cache *base = base_path ? cache_read(base_path, false, error) : NULL;
    bool ok = base || !base_path;
    Cache **sides = xcalloc(paths->count, sizeof *sides);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = task_continue(read_job->task, error) &&
             (sides[i] = cache_read(paths->items[i], false, error));
    MergeSession *session = NULL;
    if (ok) {
        session = xmalloc(sizeof *session);
        *session = (MergeSession){merge_new((const Cache *const *)sides, paths->count, base),
                                  strings_copy(paths), xstrdup(base_path)};
        vector_each (kernel, &read_job->cache_check.own->kernels)
            sources_add_kernel(&session->merge->sources, (*kernel)->name, (*kernel)->fingerprint);
    }
    for (size_t i = 0; i < paths->count; i++)
        cache_release(sides[i]);
    free(sides);
    cache_release(base);
    return session;
}

cJSON *merging_row(const MergeSession *session, size_t row, Describer describer)
{
    const Merge *merge = session->merge;
    const MergeRow *item = &merge->rows.items[row];
    cJSON *object = cJSON_CreateObject();
    json_add_integer(object, "row", (int64_t)row + 1);
    rows_add_address(object, item->address, describer);
    json_add_string(object, "state", row_state_names.names[item->state]);
    if (item->side != NO_SIDE)
        json_add_integer(object, "side", item->side + 1);
    if (merge->base)
        cJSON_AddItemToObject(object, "base",
                              rows_side(session->base_path, merge->base, item->address, describer));
    cJSON *sides = cJSON_AddArrayToObject(object, "sides");
    for (size_t i = 0; i < merge->sides.count; i++)
        cJSON_AddItemToArray(sides, rows_side(session->paths.items[i], merge->sides.items[i],
                                              item->address, describer));
    return object;
}

void merging_add_summary(cJSON *data, const MergeSession *session)
{
    const Merge *merge = session->merge;
    size_t open = merge_conflicts(merge);
    json_add_strings(data, "files", &session->paths);
    json_add_integer(data, "open", (int64_t)open);
    json_add_integer(data, "settled", (int64_t)(merge->contested - open));
    json_add_integer(data, "clean", (int64_t)(merge->rows.count - merge->contested));
}

bool merging_check(const MergeSession *session, const Cache *result, const CacheCheck *cache_check,
                   const Invocation *invocation, Outcome *outcome, Error *error)
{
    const Merge *merge = session->merge;
    const char *output = invocation_value(invocation, "output");
    // With an ancestor, the other sides' changes are edits that someone made to this very file.
    bool checks = !(merge->base && cache_count(merge->base)) &&
                  !invocation_has(invocation, SIDE_EFFECTS),
         ok = true;
    Strings own = cache_check_kernel_names(cache_check->own);
    for (size_t i = 0; checks && ok && i < merge->sides.count; i++) {
        const Cache *side = merge->sides.items[i];
        const char *path = session->paths.items[i];
        bool is_continued = i == 0 || (output && file_is_same(path, output));
        ok = (is_continued ? foreign_check_change(side, result, &own, error)
                           : foreign_check_carried(side, result, &own, error)) ||
             editing_refuse(path, error);
        if (cache_format(side) != FORMAT_VERSIONED && cache_format(result) == FORMAT_VERSIONED)
            outcome_note(outcome,
                         "The result is versioned, as the first file is. For one that "
                         "clDNN can read too, put %s first.",
                         path);
    }
    strings_free(&own);
    return ok;
}

static bool write_merge(ReadJob *read_job, const MergeSession *session, const CacheOutput *output,
                        Error *error)
{
    Merge *merge = session->merge;
    cJSON *data = read_job->outcome.data, *conflicts = cJSON_AddArrayToObject(data, "conflicts");
    for (size_t i = 0; i < merge->contested; i++)
        if (merge->rows.items[i].state == ROW_CONFLICT)
            cJSON_AddItemToArray(
                conflicts,
                merging_row(session, i, (Describer){read_job->key_names, &read_job->cache_check}));
    merging_add_summary(data, session);
    bool is_partial = invocation_has(&read_job->invocation, "partial");
    if (is_partial)
        merge_apply_policy(merge, POLICY_FIRST);
    Cache *result = merge_result(merge);
    bool writes = is_partial || !conflicts->child;
    json_add_integer(data, "entries", (int64_t)cache_count(result));
    json_add_string(data, "output", writes ? output->path : NULL);
    read_job->outcome.status = conflicts->child ? STATUS_NO : STATUS_OK;
    bool ok = task_continue(read_job->task, error) &&
              (!writes || merging_check(session, result, &read_job->cache_check,
                                        &read_job->invocation, &read_job->outcome, error)) &&
              (!writes || cache_output_write(output, result, merge->sides.items[0], error));
    cache_release(result);
    return ok;
}

static bool work_merge(ReadJob *read_job, Error *error)
{
    const Invocation *invocation = &read_job->invocation;
    int policy = POLICY_FAIL;
    CacheOutput output;
    if (!invocation_choice(invocation, "on-conflict", &merge_policy_names, &policy, error) ||
        !cache_output_open(&output, invocation, error))
        return false;
    MergeSession *session = merging_read(read_job, error);
    if (session && policy != POLICY_FAIL)
        merge_apply_policy(session->merge, (MergePolicy)policy);
    if (session && policy == POLICY_FASTEST && merge_conflicts(session->merge))
        outcome_note(&read_job->outcome, FASTEST_REMARK);
    bool ok = session && write_merge(read_job, session, &output, error);
    merge_session_free(session);
    cache_output_close(&output);
    return ok;
}

static bool run_merge(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    static const ReadJobType type = {work_merge};
    return read_job_start(&type, NEEDS_NAMES | NEEDS_CACHE_CHECK | READS_ARGUMENTS, workspace,
                          invocation, outcome, error);
}

static const Option options[] = {
    OUTPUT_OPTION("The file to write, which may be one of those merged"),
    {"on-conflict", "fail|first|last|fastest", "Default: fail, which writes nothing",
     COMPLETE_CHOICES},
    BASE_OPTION,
    {"partial", NULL, "Write the result despite conflicts, with A's side of each"},
    SIDE_EFFECTS_OPTION,
    DRY_RUN_OPTION,
    {0},
};

const Command cache_merge_commands[] = {
    {"cache merge", "A B...", 1, ANY_NUMBER, COMPLETE_PATH, options, "Merge caches into one file",
     "The result is A's text with the others' entries spliced in. Records are united. A conflict "
     "is a different kernel or configuration for one entry or record. `fastest` compares only "
     "times of one device, driver and layer, from unchanged kernels, and leaves the rest as "
     "conflicts. While any is left, the exit "
     "status is 1, and nothing is written without --partial. As a git merge driver: cache merge "
     "--base %O %A %B -o %A --partial.",
     run_merge},
    {0},
};
