// cache stats, cache list and cache lint.
#include "base/map.h"
#include "cache/inspect/hash_set.h"
#include "command/cache/read_job.h"
#include "command/cache/rows.h"

#include <string.h>

typedef struct {
    const char *name;
    size_t entries, shadowed;
} Count;

typedef struct {
    VECTOR(Count) counts;
    Map positions;
    size_t last; // neighbours mostly count under the same name
} Tally;

static void tally_add(Tally *tally, const char *name, const CacheEntry *entry)
{
    bool same = tally->counts.count && tally->counts.items[tally->last].name == name;
    if (!same && !map_get(&tally->positions, name, &tally->last)) {
        map_set(&tally->positions, name, tally->last = tally->counts.count);
        vector_push(&tally->counts, (Count){name});
    }
    tally->counts.items[tally->last].entries++;
    tally->counts.items[tally->last].shadowed += entry->shadowed_by != NULL;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const Count *)a)->name, ((const Count *)b)->name);
}

static int by_entries(const void *a, const void *b)
{
    const Count *left = a, *right = b;
    return left->entries == right->entries  ? by_name(a, b)
           : left->entries > right->entries ? -1
                                            : 1;
}

static void tally_finish(Tally *tally, cJSON *list, const char *field)
{
    bool of_units = strcmp(field, "units") == 0;
    vector_sort(&tally->counts, of_units ? by_name : by_entries);
    vector_each (count, &tally->counts) {
        cJSON *row = json_append_object(list);
        if (of_units)
            rows_add_units(row, count->name);
        else
            json_add_string(row, field, *count->name ? count->name : NULL);
        json_add_integer(row, "entries", (int64_t)count->entries);
        json_add_integer(row, "shadowed", (int64_t)count->shadowed);
    }
    vector_free(&tally->counts);
    map_free(&tally->positions);
}

static void add_stats(const Cache *cache, cJSON *data)
{
    Tally units = {0}, kinds = {0}, kernels = {0};
    int64_t shadowed = 0, conflicting = 0, keyed = 0, malformed = 0;
    for (size_t i = 0; i < cache_count(cache); i++) {
        const CacheEntry *entry = cache_entry(cache, i);
        shadowed += entry->shadowed_by != NULL;
        conflicting += !entry->shadowed_by && cache_conflicting_duplicate(entry);
        keyed += entry->section->kind != NULL;
        malformed += !entry->kernel;
        tally_add(&units, entry->section->units, entry);
        tally_add(&kinds, key_names_kind(NULL, entry), entry);
        tally_add(&kernels, entry->kernel ? entry->kernel : "", entry);
    }
    json_add_string(data, "format", cache_format_names.names[cache_format(cache)]);
    json_add_integer(data, "entries", (int64_t)cache_count(cache));
    json_add_integer(data, "distinct", (int64_t)cache_count(cache) - shadowed);
    json_add_integer(data, "shadowed", shadowed);
    json_add_integer(data, "conflicting", conflicting);
    json_add_integer(data, "malformed", malformed);
    json_add_integer(data, "version_2", keyed);
    HashSet hashes = hash_set_of(cache);
    json_add_integer(data, "hashes", (int64_t)hashes.hashes.count);
    hash_set_free(&hashes);
    tally_finish(&units, cJSON_AddArrayToObject(data, "by_units"), "units");
    tally_finish(&kinds, cJSON_AddArrayToObject(data, "by_kind"), "kind");
    tally_finish(&kernels, cJSON_AddArrayToObject(data, "by_kernel"), "kernel");
}

static bool work_stats(ReadJob *read_job, Error *error)
{
    Cache *cache = read_job_cache(read_job, error);
    if (!cache)
        return false;
    add_stats(cache, read_job->outcome.data);
    cache_release(cache);
    return true;
}

static bool run_stats(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    static const ReadJobType type = {work_stats, .only_reads = true};
    return read_job_start_on_file(&type, 0, workspace, invocation, outcome, error);
}

static bool work_list(ReadJob *read_job, Error *error)
{
    const Invocation *invocation = &read_job->invocation;
    int order = SORT_FILE;
    int64_t limit = INT32_MAX;
    if (!invocation_choice(invocation, "sort", &sort_order_names, &order, error) ||
        !invocation_integer(invocation, "limit", 0, INT32_MAX, &limit, error))
        return false;
    Describer describer = {read_job->key_names, &read_job->cache_check};
    CacheEntries entries = {0};
    Cache *cache = read_job_cache(read_job, error);
    bool ok = cache && rows_select(invocation, cache, describer, &entries, error);
    filter_sort(&entries, read_job->key_names, (SortOrder)order,
                invocation_has(invocation, "reverse"));
    json_add_integer(read_job->outcome.data, "matched", (int64_t)entries.count);
    cJSON *rows = cJSON_AddArrayToObject(read_job->outcome.data, "entries");
    for (size_t i = 0; ok && i < entries.count && i < (size_t)limit; i++) {
        cJSON_AddItemToArray(rows, rows_entry(cache, entries.items[i], describer));
        ok = task_continue(read_job->task, error);
    }
    if (read_job->open && !cache_count(read_job->open))
        outcome_note(&read_job->outcome, "The current cache, %s, is empty.", read_job->open_path);
    vector_free(&entries);
    cache_release(cache);
    return ok;
}

static bool run_list(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    static const ReadJobType type = {work_list, .only_reads = true};
    return read_job_start_on_file(&type, NEEDS_NAMES | NEEDS_CACHE_CHECK, workspace, invocation,
                                  outcome, error);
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

static bool work_lint(ReadJob *read_job, Error *error)
{
    int code = -1;
    if (!invocation_choice(&read_job->invocation, "code", &lint_code_names, &code, error))
        return false;
    Cache *cache = read_job_cache(read_job, error);
    if (!cache)
        return false;
    cJSON *data = read_job->outcome.data, *list = cJSON_AddArrayToObject(data, "findings");
    Findings findings = cache_check_lint(&read_job->cache_check, cache, read_job->key_names);
    int64_t errors = 0, warnings = 0;
    vector_each (finding, &findings) {
        if (code >= 0 && (int)finding->code != code)
            continue;
        add_finding(list, cache, finding, (Describer){read_job->key_names, &read_job->cache_check});
        errors += finding->is_error;
        warnings += !finding->is_error;
    }
    json_add_integer(data, "errors", errors);
    json_add_integer(data, "warnings", warnings);
    cJSON_AddBoolToObject(data, "all", code >= 0);
    if (errors || (warnings && invocation_has(&read_job->invocation, "strict")))
        read_job->outcome.status = STATUS_NO;
    findings_free(&findings);
    cache_release(cache);
    return true;
}

static bool run_lint(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    static const ReadJobType type = {work_lint, .only_reads = true};
    return read_job_start_on_file(&type, NEEDS_NAMES | NEEDS_CACHE_CHECK, workspace, invocation,
                                  outcome, error);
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
     "Of duplicate keys the first takes effect, and the others are shadowed.", run_stats},
    {"cache list", "[FILE]", 0, 1, COMPLETE_PATH, list_options,
     "List entries with their layers and what their indices mean",
     "A hash has a layer, and passes filters on layers, once `cache decode` has named it. Each "
     "line stands alone, so the output serves as a git textconv.",
     run_list},
    {"cache lint", "[FILE]", 0, 1, COMPLETE_PATH, lint_options,
     "Find the entries that are broken, hidden or never used",
     "Each finding has a stable code and a fix. Errors give exit status 1. Intel's kernels are "
     "compared with " CLDNN_RELEASE ", so in a versioned file a mismatch is only a warning.",
     run_lint},
    {0},
};
