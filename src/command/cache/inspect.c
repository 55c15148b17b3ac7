// cache stats, cache list and cache lint.
#include "cache/inspect/stats.h"
#include "command/cache/read_job.h"
#include "problem/winners.h"

#include <string.h>

static void add_counts(cJSON *list, const char *field, const EntryCounts *counts)
{
    vector_each (count, counts) {
        cJSON *row = json_append_object(list);
        if (strcmp(field, "units") == 0)
            rows_add_units(row, count->name);
        else
            json_add_string(row, field, *count->name ? count->name : NULL);
        json_add_integer(row, "entries", count->entries);
        json_add_integer(row, "shadowed", count->shadowed);
    }
}

static bool work_stats(ReadJob *read_job, Error *error)
{
    (void)error;
    cJSON *data = read_job->outcome->data;
    SCOPED_WITH(cache_stats_free) CacheStats stats = cache_stats(read_job->cache);
    json_add_string(data, "format", cache_format_names.names[cache_format(read_job->cache)]);
    json_add_integer(data, "entries", stats.entries);
    json_add_integer(data, "distinct", stats.entries - stats.shadowed);
    json_add_integer(data, "shadowed", stats.shadowed);
    json_add_integer(data, "conflicting", stats.conflicting);
    json_add_integer(data, "malformed", stats.malformed);
    json_add_integer(data, "version_2", stats.keys);
    json_add_integer(data, "hashes", stats.hashes);
    add_counts(cJSON_AddArrayToObject(data, "by_units"), "units", &stats.by_units);
    add_counts(cJSON_AddArrayToObject(data, "by_kind"), "kind", &stats.by_kind);
    add_counts(cJSON_AddArrayToObject(data, "by_kernel"), "kernel", &stats.by_kernel);
    return true;
}

static bool work_list(ReadJob *read_job, Error *error)
{
    const Invocation *invocation = read_job->invocation;
    int order = SORT_FILE;
    int64_t limit = INT32_MAX;
    if (!invocation_choice(invocation, "sort", &sort_order_names, &order, error) ||
        !invocation_integer(invocation, "limit", 0, INT32_MAX, &limit, error))
        return false;
    Describer describer = read_job->describer;
    SCOPED CacheEntries entries = {0};
    const Cache *cache = read_job->cache;
    bool ok = rows_select(invocation, cache, describer, &entries, error);
    filter_sort(&entries, read_job->describer.key_names, (SortOrder)order,
                invocation_has(invocation, "reverse"));
    json_add_integer(read_job->outcome->data, "matched", (int64_t)entries.count);
    cJSON *rows = cJSON_AddArrayToObject(read_job->outcome->data, "entries");
    for (size_t i = 0; ok && i < entries.count && i < (size_t)limit; i++) {
        cJSON_AddItemToArray(rows, rows_entry(cache, entries.items[i], describer));
        ok = task_continue(read_job->task, error);
    }
    if (read_job->saved && !cache_count(cache))
        outcome_note(read_job->outcome, "The current cache, %s, is empty.", read_job->path);
    return ok;
}

static void add_finding(cJSON *list, const Cache *cache, const Finding *finding,
                        Describer describer)
{
    cJSON *row = json_append_object(list);
    json_add_string(row, "code", lint_code_names.names[finding->code]);
    json_add_string(row, "severity", finding->is_error ? "error" : "warning");
    if (finding->entry) {
        json_add_integer(row, "row", (int64_t)cache_position(cache, finding->entry) + 1);
        rows_add_address(row, cache_address(finding->entry), describer);
    } else {
        rows_add_units(row, finding->section ? finding->section->units : NULL);
        cJSON_AddNullToObject(row, "key");
    }
    json_add_string(row, "message", finding->message);
    json_add_string(row, "fix", lint_fix(finding));
}

// Findings come sorted, so a group is a run of them.
static void count_in_group(cJSON *groups, const cJSON *finding)
{
    static const char *const shared[] = {"code", "severity", "fix"};
    cJSON *group = groups->child ? groups->child->prev : NULL;
    for (size_t i = 0; i < COUNT_OF(shared) && group; i++)
        if (strcmp(json_string(group, shared[i]), json_string(finding, shared[i])) != 0)
            group = NULL;
    if (!group) {
        group = json_append_object(groups);
        for (size_t i = 0; i < COUNT_OF(shared); i++)
            json_add_string(group, shared[i], json_string(finding, shared[i]));
        cJSON_AddNumberToObject(group, "count", 0);
    }
    cJSON_SetNumberHelper(json_get(group, "count"), json_number(group, "count") + 1);
}

bool read_job_report_findings(ReadJob *read_job, const Findings *findings, Error *error)
{
    int code = -1;
    if (!invocation_choice(read_job->invocation, "code", &lint_code_names, &code, error))
        return false;
    const Cache *cache = read_job->cache;
    cJSON *data = read_job->outcome->data, *list = cJSON_AddArrayToObject(data, "findings");
    cJSON *groups = cJSON_AddArrayToObject(data, "groups");
    int64_t errors = 0, warnings = 0;
    vector_each (finding, findings) {
        if (code >= 0 && (int)finding->code != code)
            continue;
        add_finding(list, cache, finding, read_job->describer);
        count_in_group(groups, list->child->prev);
        errors += finding->is_error;
        warnings += !finding->is_error;
    }
    json_add_integer(data, "errors", errors);
    json_add_integer(data, "warnings", warnings);
    cJSON_AddBoolToObject(data, "all", code >= 0);
    if (errors || (warnings && invocation_has(read_job->invocation, "strict")))
        read_job->outcome->status = STATUS_NO;
    return true;
}

static bool work_lint(ReadJob *read_job, Error *error)
{
    const Describer *describer = &read_job->describer;
    SCOPED_WITH(findings_free)
    Findings findings =
        cache_check_lint(&describer->cache_check, read_job->cache, describer->key_names);
    for (size_t i = 0; read_job->problems && i < read_job->problems->rows.count; i++)
        problem_lint_winner(read_job->cache, read_job->problems->rows.items[i], read_job->device,
                            &findings);
    findings_sort(&findings);
    return read_job_report_findings(read_job, &findings, error);
}

static const Option list_options[] = {
    FILTER_OPTIONS,
    {"sort", "file|units|key|kernel|index|layer", "The order of the entries", COMPLETE_CHOICES},
    {"reverse", NULL, "In the opposite order"},
    {"limit", "N", "At most this many"},
    {0},
};

static const Option lint_options[] = {
    {"code", "CODE", "Only the findings with this code, and all of them"},
    {"strict", NULL, "Warnings give exit status 1 too"},
    {0},
};

const Command cache_inspect_commands[] = {
    {"cache stats", "[FILE]", 0, 1, COMPLETE_PATH, NULL,
     "Count a cache's entries, by compute units, kind and kernel",
     "Of duplicate keys the first takes effect, and the others are shadowed.", read_job_run,
     .read_job = &(const ReadJobType){work_stats, NEEDS_FILE, .only_reads = true}},
    {"cache list", "[FILE]", 0, 1, COMPLETE_PATH, list_options,
     "List entries with their layers and what their indices mean",
     "A hash has a layer, and passes filters on layers, once `cache decode` has named it. Each "
     "line stands alone, so the output serves as a git textconv.",
     read_job_run,
     .read_job = &(const ReadJobType){work_list, NEEDS_FILE | NEEDS_DESCRIBER, .only_reads = true}},
    {"cache lint", "[FILE]", 0, 1, COMPLETE_PATH, lint_options,
     "Find the entries that are broken, hidden or never used",
     "Each finding has a stable code and a fix. Errors give exit status 1. Intel's kernels are "
     "compared with " CLDNN_RELEASE " in a flat section, and with today's OpenVINO in a versioned "
     "one, where a mismatch is only a warning. Under the openvino catalog with a model open, the "
     "plugin also shows which entries it ignores, misreads or crashes on.",
     read_job_run,
     .read_job = &(const ReadJobType){work_lint, NEEDS_FILE | NEEDS_DESCRIBER | NEEDS_PROBLEMS,
                                      .only_reads = true}},
    {0},
};
