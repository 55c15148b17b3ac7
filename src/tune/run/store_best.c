#include "tune/run/store_best.h"

#include "tune/run/untuned.h"

typedef struct {
    VECTOR(Winner) winners;
    VECTOR(Champion *) champions;
    VECTOR(Subject *) subjects;
    VECTOR(cJSON *) trees; // that the records point to
} Batch;

static void add_to_batch(Batch *batch, Subject *subject, Champion *champion)
{
    const Device *device = subject->device;
    const Candidate *candidate = &champion->candidate;
    const Kernel *kernel = candidate->kernel;
    cJSON *config = config_to_json(kernel, &candidate->config);
    cJSON *compared = untuned_compared(subject, champion);
    vector_push(&batch->trees, config);
    vector_push(&batch->trees, compared);
    vector_push(&batch->subjects, subject);
    vector_push(&batch->champions, champion);
    CacheRecord record = {
        .device = device->name,
        .driver = device->driver,
        .layer = "",
        .kernel = kernel->name,
        .index = config_index(kernel, &candidate->config),
        .config = config,
        .fingerprint = kernel->fingerprint,
        .time_us = champion->recorded_us,
        .spread_us = champion->spread_us,
        .compared = compared,
    };
    vector_push(&batch->winners, (Winner){.layer = *candidate->layer,
                                          .units = device->compute_units,
                                          .record = record,
                                          .known_us = champion->stored_us});
    champion->unsaved = false;
    champion->has_entry = true;
    champion->compared = cJSON_GetArraySize(compared);
}

static Batch collect(Run *run, const Site *site, bool at_end)
{
    Batch batch = {0};
    vector_each (subject, &run->subjects) {
        for (size_t i = 0; i < MAX_VARIANTS && (*subject)->site == site; i++) {
            Champion *champion = &(*subject)->champions[i];
            if (champion->unsaved &&
                champion->admission.when <= (at_end ? ADMIT_AT_END : ADMIT_NOW))
                add_to_batch(&batch, *subject, champion);
        }
    }
    return batch;
}

static void take_results(const Batch *batch)
{
    for (size_t i = 0; i < batch->winners.count; i++) {
        const Winner *winner = &batch->winners.items[i];
        Champion *champion = batch->champions.items[i];
        batch->subjects.items[i]->changed = true;
        free(champion->refusal);
        champion->refusal = store_describe(winner);
        if (winner->result == STORE_WRITTEN)
            champion->stored_us = winner->record.time_us;
    }
}

static bool write_batch(const Run *run, const Site *site, Batch *batch, Error *error)
{
    const TuneRequest *request = run->request;
    Strings own_kernels = {0};
    KernelSources sources = {0};
    vector_each (kernel, &request->catalog->kernels) {
        strings_add(&own_kernels, (*kernel)->name);
        sources_add_kernel(&sources, (*kernel)->name, (*kernel)->fingerprint);
    }
    StoreRules rules = {&own_kernels, request->overwrite, request->overwrite, &sources};
    bool ok = request->store(request->store_context, run->task, site, batch->winners.items,
                             batch->winners.count, &rules, error);
    strings_free(&own_kernels);
    sources_free(&sources);
    return ok;
}

static void store_site(Run *run, const Site *site, bool at_end)
{
    pthread_mutex_lock(&run->mutex);
    Batch batch = collect(run, site, at_end);
    pthread_mutex_unlock(&run->mutex);
    if (batch.winners.count == 0)
        return;
    Error error;
    bool ok = write_batch(run, site, &batch, &error);
    pthread_mutex_lock(&run->mutex);
    if (ok)
        take_results(&batch);
    else
        run_fail(run, &error);
    pthread_mutex_unlock(&run->mutex);
    vector_each (tree, &batch.trees)
        cJSON_Delete(*tree);
    vector_free(&batch.trees);
    vector_free(&batch.subjects);
    vector_free(&batch.champions);
    vector_free(&batch.winners);
}

void winners_store(Run *run, bool at_end)
{
    vector_each (site, &run->request->sites)
        store_site(run, site, at_end);
}
