#include "tune/verify_cache.h"

#include "base/file.h"
#include "base/parallel.h"
#include "cache/format/key_variants.h"
#include "layer/identity.h"
#include "layer/spec.h"
#include "reference/reference.h"
#include "select/verdict.h"
#include "tune/journal/journal.h"
#include "tune/targets/load_cached.h"

#include <stdatomic.h>
#include <string.h>

// A slow result may be a busy moment, so it has to repeat.
enum { ATTEMPTS_BEFORE_SLOWER = 3, NOISE_DEVIATIONS = 3 };

typedef enum { AUDIT_PENDING, AUDIT_OK, AUDIT_WRONG, AUDIT_BROKEN, AUDIT_SLOWER } AuditResult;

static const char *const result_names[] = {"unchecked", "ok", "wrong", "broken", "slower"};

typedef struct {
    Layer layer;
    Candidate candidate;
    size_t family; // the first item that can share its reference
    double recorded_us, recorded_spread_us;
    AuditResult result;
    cJSON *row;
    cJSON *finding; // the journal line that belies its record, or NULL
} Item;

typedef struct {
    const Audit *audit;
    Task *task;
    cJSON *rows;
    VECTOR(Item) items;
    int64_t elsewhere; // records of other devices
    size_t pool_size;
    atomic_size_t next, done;
    atomic_bool failed;
    Error error;
} Auditor;

static void conclude(Item *item, AuditResult result, const char *reason)
{
    item->result = result;
    json_add_string(item->row, "reason", reason);
}

static void add_item(Auditor *auditor, const CacheEntry *entry, const CacheRecord *record)
{
    const Audit *audit = auditor->audit;
    if (audit->kernels.count && !strings_match(&audit->kernels, record->kernel))
        return;
    Item item = {.candidate.kernel = catalog_find(audit->catalog, record->kernel),
                 .recorded_us = record->time_us,
                 .recorded_spread_us = record->spread_us,
                 .row = json_append_object(auditor->rows)};
    json_add_string(item.row, "key", entry->key);
    json_add_string(item.row, "layer", record->layer);
    json_add_string(item.row, "kernel", record->kernel);
    json_add_integer(item.row, "index", record->index);
    json_add_real(item.row, "recorded_us", record->time_us);
    cJSON_AddBoolToObject(item.row, "stale",
                          record->time_us > 0 &&
                              record_is_stale(record, audit->device, audit->catalog));
    Error error;
    item.candidate.layer = &item.layer;
    bool ok =
        spec_parse(record->layer, &item.layer, &error) &&
        (layer_is_concrete(&item.layer) ||
         error_set(&error, ERROR_INPUT, "its layer has no concrete layout")) &&
        catalog_require(audit->catalog, record->kernel, &error) &&
        verdict_layer_fits(&item.layer, audit->device, &error) &&
        candidate_restore(&item.candidate, audit->device, record->config, record->index, &error);
    if (!ok)
        conclude(&item, AUDIT_BROKEN, error.message);
    vector_push(&auditor->items, item);
}

static void add_record(const CacheEntry *entry, const CacheRecord *record, void *context)
{
    Auditor *auditor = context;
    if (strcmp(record->device, auditor->audit->device->name) == 0)
        add_item(auditor, entry, record);
    else
        auditor->elsewhere++;
}

// An entry that was set by hand has no record, but its key tells the layer.
static void add_plain_entry(Auditor *auditor, const CacheEntry *entry)
{
    const Audit *audit = auditor->audit;
    CacheAddress address = cache_address(entry);
    Layer layer, flat;
    CacheAnswer answer;
    Error ignored;
    if (entry->shadowed_by || !entry->kernel || !address.kind ||
        strtoll(address.units, NULL, 10) != audit->device->compute_units ||
        !catalog_find(audit->catalog, entry->kernel) ||
        !identity_parse_key(address.kind, address.key, &layer, &ignored) ||
        !record_resolve(audit->cache, entry, "", "", &answer))
        return;
    const Kernel *kernel = catalog_find(audit->catalog, entry->kernel);
    if (!verdict_usable(kernel, &layer, audit->device, NULL) && spelling_fc_2d(&layer, &flat) &&
        verdict_usable(kernel, &flat, audit->device, NULL))
        layer = flat;
    char *spec = spec_format(&layer);
    if (answer.match == MATCH_PLAIN || answer.match == MATCH_EDITED)
        add_item(auditor, entry,
                 &(CacheRecord){.layer = spec, .kernel = entry->kernel, .index = entry->index});
    free(spec);
    answer_free(&answer);
}

static bool is_slower(const Audit *audit, const Item *item, const TrialResult *result)
{
    // Noise only ever slows a kernel, so even its fastest sample must be slower.
    double limit =
        item->recorded_us * (1 + audit->tolerance) + NOISE_DEVIATIONS * item->recorded_spread_us;
    for (int i = 0; i < result->timing.sample_count; i++)
        if (result->timing.samples_us[i] <= limit)
            return false;
    return result->status == TRIAL_OK && item->recorded_us > 0;
}

static bool rerun(const Auditor *auditor, Item *item, const Rig *rig, Error *error)
{
    TrialResult result;
    for (int attempt = 1;; attempt++) {
        if (!candidate_try(&item->candidate, rig, EFFORT_CAREFUL, &result, error))
            return false;
        if (attempt == ATTEMPTS_BEFORE_SLOWER || !is_slower(auditor->audit, item, &result))
            break;
        trial_result_free(&result);
    }
    json_add_string(item->row, "status", trial_status_names.names[result.status]);
    if (result.status == TRIAL_OK) {
        json_add_real(item->row, "time_us", result.timing.median_us);
        json_add_real(item->row, "spread_us", result.timing.spread_us);
    }
    conclude(item,
             result.status == TRIAL_WRONG               ? AUDIT_WRONG
             : result.status != TRIAL_OK                ? AUDIT_BROKEN
             : is_slower(auditor->audit, item, &result) ? AUDIT_SLOWER
                                                        : AUDIT_OK,
             result.reason);
    if (item->result != AUDIT_OK) {
        item->finding = journal_line(&item->candidate, auditor->audit->device, &result);
        json_add_real(item->finding, JOURNAL_CONTRADICTS, item->recorded_us);
    }
    trial_result_free(&result);
    return true;
}

// Checks the item and the later ones that share its reference, unless an earlier item shares it.
static bool check_family(Auditor *auditor, size_t first, Rig *rig, Error *error)
{
    Item *items = auditor->items.items;
    if (items[first].family != first)
        return true;
    Problem *problem = problem_new(&items[first].layer, PROBLEM_DEFAULT_SEED, &rig->wait, error);
    bool ok = problem || error->code != ERROR_INTERRUPTED;
    rig->problem = problem;
    for (size_t i = first; ok && i < auditor->items.count; i++) {
        if (items[i].family != first)
            continue;
        if (problem)
            ok = rerun(auditor, &items[i], rig, error);
        else
            conclude(&items[i], AUDIT_BROKEN, error->message);
        size_t done = ++auditor->done;
        task_report(auditor->task, (double)done / (double)auditor->items.count, -1,
                    "verifying %zu/%zu", done, auditor->items.count);
    }
    if (problem)
        problem_free(problem);
    return ok;
}

static void check_share(size_t hand, void *context)
{
    (void)hand;
    Auditor *auditor = context;
    Rig rig = {.worker = worker_new(auditor->audit->device, auditor->pool_size),
               .timeout_seconds = auditor->audit->timeout_seconds,
               .wait = {auditor->task}};
    Error error;
    bool ok = true;
    for (size_t i; ok && !auditor->failed && (i = auditor->next++) < auditor->items.count;)
        ok = check_family(auditor, i, &rig, &error);
    if (!ok && error.code != ERROR_INTERRUPTED && !atomic_exchange(&auditor->failed, true))
        auditor->error = error;
    worker_free(rig.worker);
}

static void find_families(Auditor *auditor)
{
    Item *items = auditor->items.items;
    for (size_t i = 0; i < auditor->items.count; i++) {
        items[i].candidate.layer = &items[i].layer;
        items[i].family = items[i].result == AUDIT_PENDING ? i : SIZE_MAX;
        for (size_t j = 0; j < i && items[i].family == i; j++)
            if (items[j].family == j && reference_shared_by(&items[i].layer, &items[j].layer))
                items[i].family = j;
    }
}

static void record_findings(const Auditor *auditor)
{
    const char *path = auditor->audit->journal_path;
    Error error;
    bool ok = true, checked = !file_exists(path);
    vector_each (item, &auditor->items) {
        if (!item->finding)
            continue;
        ok = ok && (checked || journal_read(path, NULL, NULL, NULL, NULL, &error)) &&
             journal_append(path, item->finding, &error);
        checked = true;
        cJSON_Delete(item->finding);
    }
    if (!ok)
        task_note(auditor->task, "%s, so `tune --stale` won't know of the findings", error.message);
}

bool audit_run(const Audit *audit, Task *task, cJSON *report, Error *error)
{
    Auditor auditor = {audit, task, cJSON_AddArrayToObject(report, "entries"),
                       .pool_size = worker_pool_size(audit->device)};
    record_visit_all(audit->cache, add_record, &auditor);
    for (size_t i = 0; i < cache_count(audit->cache); i++)
        add_plain_entry(&auditor, cache_entry(audit->cache, i));
    find_families(&auditor);
    parallel_for(auditor.pool_size, check_share, &auditor);
    record_findings(&auditor);

    int64_t counts[COUNT_OF(result_names)] = {0}, stale = 0;
    vector_each (item, &auditor.items) {
        json_add_string(item->row, "result", result_names[item->result]);
        counts[item->result]++;
        stale += json_bool(item->row, "stale");
    }
    for (size_t i = 0; i < COUNT_OF(result_names); i++)
        json_add_integer(report, result_names[i], counts[i]);
    json_add_integer(report, "stale", stale);
    json_add_integer(report, "other_devices", auditor.elsewhere);
    vector_free(&auditor.items);
    if (auditor.failed)
        *error = auditor.error;
    return !auditor.failed;
}
