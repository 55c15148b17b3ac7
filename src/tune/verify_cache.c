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
#include "worker/pool.h"

#include <stdatomic.h>
#include <string.h>

// A slow result may be a busy moment, so it has to repeat.
enum { ATTEMPTS_BEFORE_SLOWER = 3, NOISE_DEVIATIONS = 3 };

typedef enum {
    VERIFY_CACHE_PENDING,
    VERIFY_CACHE_OK,
    VERIFY_CACHE_WRONG,
    VERIFY_CACHE_BROKEN,
    VERIFY_CACHE_SLOWER
} VerifyCacheResult;

static const char *const result_names[] = {"unchecked", "ok", "wrong", "broken", "slower"};

typedef struct {
    Layer layer;
    Candidate candidate;
    size_t family; // the first item that can share its reference
    double recorded_us, recorded_spread_us;
    VerifyCacheResult result;
    cJSON *row;
    cJSON *finding; // the journal line that belies its record, or NULL
} Item;

typedef struct {
    const VerifyCache *verify_cache;
    Task *task;
    cJSON *rows;
    VECTOR(Item) items;
    int64_t elsewhere; // records of other devices
    size_t pool_size;
    atomic_size_t next, done;
    atomic_bool failed;
    Error error;
} Auditor;

static void conclude(Item *item, VerifyCacheResult result, const char *reason)
{
    item->result = result;
    json_add_string(item->row, "reason", reason);
}

static void add_item(Auditor *auditor, const CacheEntry *entry, const CacheRecord *record)
{
    const VerifyCache *verify_cache = auditor->verify_cache;
    if (verify_cache->kernels.count && !strings_match(&verify_cache->kernels, record->kernel))
        return;
    Item item = {.candidate.kernel = catalog_find(verify_cache->catalog, record->kernel),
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
                              record_is_stale(record, verify_cache->device, verify_cache->catalog));
    Error error;
    item.candidate.layer = &item.layer;
    bool ok = spec_parse(record->layer, &item.layer, &error) &&
              (layer_is_concrete(&item.layer) ||
               error_set(&error, ERROR_INPUT, "its layer has no concrete layout")) &&
              catalog_require(verify_cache->catalog, record->kernel, &error) &&
              verdict_layer_fits(&item.layer, verify_cache->device, &error) &&
              candidate_restore(&item.candidate, verify_cache->device, record->config,
                                record->index, &error);
    if (!ok)
        conclude(&item, VERIFY_CACHE_BROKEN, error.message);
    vector_push(&auditor->items, item);
}

static void add_record(const CacheEntry *entry, const CacheRecord *record, void *context)
{
    Auditor *auditor = context;
    if (strcmp(record->device, auditor->verify_cache->device->name) == 0)
        add_item(auditor, entry, record);
    else
        auditor->elsewhere++;
}

// An entry that was set by hand has no record, but its key tells the layer.
static void add_plain_entry(Auditor *auditor, const CacheEntry *entry)
{
    const VerifyCache *verify_cache = auditor->verify_cache;
    CacheAddress address = cache_address(entry);
    Layer layer, flat;
    CacheAnswer answer;
    Error ignored;
    if (entry->shadowed_by || !entry->kernel || !address.kind ||
        strtoll(address.units, NULL, 10) != verify_cache->device->compute_units ||
        !catalog_find(verify_cache->catalog, entry->kernel) ||
        !identity_parse_key(address.kind, address.key, &layer, &ignored) ||
        !record_resolve(verify_cache->cache, entry, "", "", &answer))
        return;
    const Kernel *kernel = catalog_find(verify_cache->catalog, entry->kernel);
    if (!verdict_usable(kernel, &layer, verify_cache->device, NULL) &&
        key_variant_fc_2d(&layer, &flat) &&
        verdict_usable(kernel, &flat, verify_cache->device, NULL))
        layer = flat;
    char *spec = spec_format(&layer);
    if (answer.match == MATCH_PLAIN || answer.match == MATCH_EDITED)
        add_item(auditor, entry,
                 &(CacheRecord){.layer = spec, .kernel = entry->kernel, .index = entry->index});
    free(spec);
    answer_free(&answer);
}

static bool is_slower(const VerifyCache *verify_cache, const Item *item, const TrialResult *result)
{
    // Noise only ever slows a kernel, so even its fastest sample must be slower.
    double limit = item->recorded_us * (1 + verify_cache->tolerance) +
                   NOISE_DEVIATIONS * item->recorded_spread_us;
    for (int i = 0; i < result->timing.sample_count; i++)
        if (result->timing.samples_us[i] <= limit)
            return false;
    return result->status == TRIAL_OK && item->recorded_us > 0;
}

static bool rerun(const Auditor *auditor, Item *item, const TrialContext *rig, Error *error)
{
    TrialResult result;
    for (int attempt = 1;; attempt++) {
        if (!candidate_try(&item->candidate, rig, EFFORT_CAREFUL, &result, error))
            return false;
        if (attempt == ATTEMPTS_BEFORE_SLOWER || !is_slower(auditor->verify_cache, item, &result))
            break;
        trial_result_free(&result);
    }
    json_add_string(item->row, "status", trial_status_names.names[result.status]);
    if (result.status == TRIAL_OK) {
        json_add_real(item->row, "time_us", result.timing.median_us);
        json_add_real(item->row, "spread_us", result.timing.spread_us);
    }
    conclude(item,
             result.status == TRIAL_WRONG                      ? VERIFY_CACHE_WRONG
             : result.status != TRIAL_OK                       ? VERIFY_CACHE_BROKEN
             : is_slower(auditor->verify_cache, item, &result) ? VERIFY_CACHE_SLOWER
                                                               : VERIFY_CACHE_OK,
             result.reason);
    if (item->result != VERIFY_CACHE_OK) {
        item->finding = journal_line(&item->candidate, auditor->verify_cache->device, &result);
        json_add_real(item->finding, JOURNAL_CONTRADICTS, item->recorded_us);
    }
    trial_result_free(&result);
    return true;
}

// Checks the item and the later ones that share its reference, unless an earlier item shares it.
static bool check_family(Auditor *auditor, size_t first, TrialContext *rig, Error *error)
{
    Item *items = auditor->items.items;
    if (items[first].family != first)
        return true;
    SharedReference *problem =
        shared_reference_new(&items[first].layer, REFERENCE_DEFAULT_SEED, &rig->wait, error);
    bool ok = problem || error->code != ERROR_INTERRUPTED;
    rig->problem = problem;
    for (size_t i = first; ok && i < auditor->items.count; i++) {
        if (items[i].family != first)
            continue;
        if (problem)
            ok = rerun(auditor, &items[i], rig, error);
        else
            conclude(&items[i], VERIFY_CACHE_BROKEN, error->message);
        size_t done = ++auditor->done;
        task_report(auditor->task, (double)done / (double)auditor->items.count, -1,
                    "verifying %zu/%zu", done, auditor->items.count);
    }
    if (problem)
        shared_reference_free(problem);
    return ok;
}

static void check_share(size_t hand, void *context)
{
    (void)hand;
    Auditor *auditor = context;
    TrialContext rig = {.worker = worker_new(auditor->verify_cache->device, auditor->pool_size),
                        .timeout_seconds = auditor->verify_cache->timeout_seconds,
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
        items[i].family = items[i].result == VERIFY_CACHE_PENDING ? i : SIZE_MAX;
        for (size_t j = 0; j < i && items[i].family == i; j++)
            if (items[j].family == j && reference_shared_by(&items[i].layer, &items[j].layer))
                items[i].family = j;
    }
}

static void record_findings(const Auditor *auditor)
{
    const char *path = auditor->verify_cache->journal_path;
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

bool verify_cache_run(const VerifyCache *verify_cache, Task *task, cJSON *report, Error *error)
{
    Auditor auditor = {verify_cache, task, cJSON_AddArrayToObject(report, "entries"),
                       .pool_size = worker_pool_size(verify_cache->device)};
    record_visit_all(verify_cache->cache, add_record, &auditor);
    for (size_t i = 0; i < cache_count(verify_cache->cache); i++)
        add_plain_entry(&auditor, cache_entry(verify_cache->cache, i));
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
