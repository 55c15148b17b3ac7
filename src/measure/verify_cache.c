#include "measure/verify_cache.h"

#include "cache/format/key_variants.h"
#include "layer/identity.h"
#include "layer/spec.h"
#include "reference/reference.h"
#include "select/cached_choice.h"
#include "worker/pool.h"

#include <fnmatch.h>
#include <stdatomic.h>
#include <string.h>

// A slow result may be a busy moment, so it has to repeat.
enum { TRIALS_BEFORE_SLOWER = 3, NOISE_DEVIATIONS = 3 };

static const char *const results[VERIFIED_RESULT_COUNT] = {"unchecked", "ok", "wrong", "broken",
                                                           "slower"};
const Names verified_result_names = NAMES("result", results);

static void conclude(VerifiedEntry *entry, VerifiedResult result, const char *reason)
{
    entry->result = result;
    entry->reason = xstrdup(reason);
}

static void add_entry(CacheVerification *verification, const CacheEntry *stored,
                      const CacheRecord *record)
{
    const Catalog *catalog = verification->catalog;
    const Device *device = verification->device;
    if (verification->kernels.count && !strings_match(&verification->kernels, record->kernel))
        return;
    VerifiedEntry entry = {
        .key = xstrdup(stored->key),
        .spec = xstrdup(record->layer),
        .kernel = xstrdup(record->kernel),
        .index = record->index,
        .recorded_us = record->time_us,
        .recorded_spread_us = record->spread_us,
        .is_problem = section_is_of_problems(stored->section),
        .candidate = {catalog_find(catalog, record->kernel), &entry.layer},
    };
    if (entry.is_problem) {
        vector_push(&verification->entries, entry);
        return;
    }
    entry.stale = record->time_us > 0 && record_is_stale(record, device, catalog);
    Error error;
    bool ok = spec_parse(record->layer, &entry.layer, &error) &&
              (layer_is_concrete(&entry.layer) ||
               error_set(&error, ERROR_INPUT, "its layer has no concrete layout")) &&
              catalog_require(catalog, record->kernel, &error) &&
              verdict_layer_fits(&entry.layer, device, &error) &&
              candidate_restore(&entry.candidate, device, record->config, record->index, &error);
    if (!ok)
        conclude(&entry, VERIFIED_BROKEN, error.message);
    vector_push(&verification->entries, entry);
}

static void add_record(const CacheEntry *entry, const CacheRecord *record, void *context)
{
    CacheVerification *verification = context;
    if (strcmp(record->device, verification->device->name) == 0)
        add_entry(verification, entry, record);
    else
        verification->other_devices++;
}

// An entry that was set by hand has no record, but its key tells the layer.
static void add_plain_entry(CacheVerification *verification, const Cache *cache,
                            const CacheEntry *entry)
{
    const Device *device = verification->device;
    const Kernel *kernel =
        entry->kernel ? catalog_find(verification->catalog, entry->kernel) : NULL;
    CacheAddress address = cache_address(entry);
    Layer layer, flat;
    CacheAnswer answer;
    if (entry->shadowed_by || !kernel || !address.kind ||
        strtoll(address.units, NULL, 10) != device->compute_units ||
        !identity_parse_key(address.kind, address.key, &layer, IGNORE_ERROR) ||
        !record_resolve(cache, entry, "", "", &answer))
        return;
    if (!verdict_usable(kernel, &layer, device, NULL) && key_variant_fc_2d(&layer, &flat) &&
        verdict_usable(kernel, &flat, device, NULL))
        layer = flat;
    SCOPED char *spec = spec_format(&layer);
    if (answer.match == MATCH_PLAIN || answer.match == MATCH_EDITED)
        add_entry(verification, entry,
                  &(CacheRecord){.layer = spec, .kernel = entry->kernel, .index = entry->index});
    answer_free(&answer);
}

// A misspelt name must not pass for a sound cache.
static bool check_pattern(const CacheVerification *verification, const char *pattern, Error *error)
{
    vector_each (entry, &verification->entries)
        if (fnmatch(pattern, entry->kernel, 0) == 0)
            return true;
    return catalog_check_pattern(verification->catalog, pattern, error);
}

static void group_by_reference(VerifiedEntry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        entries[i].candidate.layer = &entries[i].layer;
        entries[i].group =
            entries[i].result == VERIFIED_NOT_YET && !entries[i].is_problem ? i : SIZE_MAX;
        for (size_t j = 0; j < i && entries[i].group == i; j++)
            if (entries[j].group == j && reference_shared_by(&entries[i].layer, &entries[j].layer))
                entries[i].group = j;
    }
}

static bool is_slower(const VerifiedEntry *entry, double tolerance)
{
    // Noise only ever slows a kernel, so even its fastest sample must be slower.
    double limit =
        entry->recorded_us * (1 + tolerance) + NOISE_DEVIATIONS * entry->recorded_spread_us;
    for (int i = 0; i < entry->trial.timing.sample_count; i++)
        if (entry->trial.timing.samples_us[i] <= limit)
            return false;
    return entry->trial.status == TRIAL_OK && entry->recorded_us > 0;
}

static bool run_entry(VerifiedEntry *entry, const TrialContext *context, double tolerance,
                      Error *error)
{
    bool slower = true;
    for (int i = 0; slower && i < TRIALS_BEFORE_SLOWER; i++) {
        trial_result_free(&entry->trial);
        if (!candidate_try(&entry->candidate, context, EFFORT_CAREFUL, &entry->trial, error))
            return false;
        slower = is_slower(entry, tolerance);
    }
    entry->ran = true;
    conclude(entry,
             entry->trial.status == TRIAL_WRONG ? VERIFIED_WRONG
             : entry->trial.status != TRIAL_OK  ? VERIFIED_BROKEN
             : slower                           ? VERIFIED_SLOWER
                                                : VERIFIED_OK,
             entry->trial.reason);
    return true;
}

typedef struct {
    CacheVerification *verification;
    atomic_size_t done;
} VerificationRun;

// Runs the entry and the later ones that share its reference, unless an earlier entry shares it.
static bool run_group(const PoolThread *thread, size_t first, void *state, Error *error)
{
    VerificationRun *run = state;
    const CacheVerification *verification = run->verification;
    VerifiedEntry *entries = verification->entries.items;
    size_t count = verification->entries.count;
    if (entries[first].group != first)
        return true;
    SharedReference *reference =
        shared_reference_new(&entries[first].layer, REFERENCE_DEFAULT_SEED, &thread->wait, error);
    TrialContext context = {thread->worker, reference, verification->timeout_seconds, thread->wait};
    bool ok = reference || error->code != ERROR_INTERRUPTED;
    for (size_t i = first; ok && i < count; i++) {
        if (entries[i].group != first)
            continue;
        if (reference)
            ok = run_entry(&entries[i], &context, verification->tolerance, error);
        else
            conclude(&entries[i], VERIFIED_BROKEN, error->message);
        size_t done = ++run->done;
        task_report(thread->wait.task, (double)done / (double)count, -1, "verifying %zu/%zu", done,
                    count);
    }
    shared_reference_free(reference);
    return ok;
}

bool verify_cache(CacheVerification *verification, const Cache *cache, Task *task, Error *error)
{
    record_visit_all(cache, add_record, verification);
    cache_each (entry, cache)
        add_plain_entry(verification, cache, entry);
    vector_each (pattern, &verification->kernels)
        if (!check_pattern(verification, *pattern, error))
            return false;
    size_t count = verification->entries.count;
    group_by_reference(verification->entries.items, count);
    WorkerPool *pool = worker_pool_on(verification->device, count, task);
    bool ok = worker_pool_for_each(pool, count, run_group, &(VerificationRun){verification}, error);
    worker_pool_free(pool);
    cache_verification_count(verification);
    return ok || error->code == ERROR_INTERRUPTED;
}

void cache_verification_count(CacheVerification *verification)
{
    memset(verification->counts, 0, sizeof verification->counts);
    verification->stale = 0;
    vector_each (entry, &verification->entries) {
        verification->counts[entry->result]++;
        verification->stale += entry->stale;
    }
}

bool cache_verification_passed(const CacheVerification *verification)
{
    const int64_t *counts = verification->counts;
    return !counts[VERIFIED_WRONG] && !counts[VERIFIED_BROKEN] && !counts[VERIFIED_SLOWER];
}

void cache_verification_free(CacheVerification *verification)
{
    vector_each (entry, &verification->entries) {
        free(entry->key);
        free(entry->spec);
        free(entry->kernel);
        free(entry->reason);
        trial_result_free(&entry->trial);
    }
    vector_free(&verification->entries);
    strings_free(&verification->kernels);
}
