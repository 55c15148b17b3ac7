#include "tune/winners.h"

typedef struct {
    VECTOR(Winner) winners;
    VECTOR(Champion *) champions;
    VECTOR(cJSON *) configs;
} Batch;

static void add_to_batch(Batch *batch, const Device *device, Champion *champion)
{
    const Candidate *candidate = &champion->candidate;
    const Kernel *kernel = candidate->kernel;
    vector_push(&batch->configs, config_to_json(kernel, &candidate->config));
    vector_push(&batch->champions, champion);
    CacheRecord record = {
        .device = device->name,
        .driver = device->driver,
        .layer = "",
        .kernel = kernel->name,
        .index = config_index(kernel, &candidate->config),
        .config = *vector_last(&batch->configs),
        .fingerprint = kernel->fingerprint,
        .time_us = champion->recorded_us,
        .spread_us = champion->spread_us,
    };
    vector_push(&batch->winners, (Winner){.layer = *candidate->layer,
                                          .units = device->compute_units,
                                          .record = record,
                                          .known_us = champion->stored_us});
    champion->unsaved = false;
}

static Batch collect(Run *run, const Site *site)
{
    Batch batch = {0};
    vector_each (subject, &run->subjects)
        for (size_t i = 0; i < MAX_VARIANTS && (*subject)->site == site; i++)
            if ((*subject)->champions[i].unsaved)
                add_to_batch(&batch, (*subject)->device, &(*subject)->champions[i]);
    return batch;
}

static void take_results(const Batch *batch)
{
    for (size_t i = 0; i < batch->winners.count; i++) {
        const Winner *winner = &batch->winners.items[i];
        Champion *champion = batch->champions.items[i];
        free(champion->refusal);
        champion->refusal = store_describe(winner);
        if (winner->result == STORE_WRITTEN)
            champion->stored_us = winner->record.time_us;
    }
}

static bool write_batch(const Run *run, const Site *site, Batch *batch, Error *error)
{
    const TuneRequest *request = run->request;
    Strings own_kernels = {0}, fingerprints = {0};
    vector_each (kernel, &request->catalog->kernels) {
        strings_add(&own_kernels, (*kernel)->name);
        strings_add(&fingerprints, (*kernel)->fingerprint);
    }
    StoreRules rules = {&own_kernels, request->overwrite, request->overwrite, &fingerprints};
    bool ok = request->store(request->store_context, run->task, site, batch->winners.items,
                             batch->winners.count, &rules, error);
    strings_free(&own_kernels);
    strings_free(&fingerprints);
    return ok;
}

static void store_site(Run *run, const Site *site)
{
    pthread_mutex_lock(&run->mutex);
    Batch batch = collect(run, site);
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
    vector_each (config, &batch.configs)
        cJSON_Delete(*config);
    vector_free(&batch.configs);
    vector_free(&batch.champions);
    vector_free(&batch.winners);
}

void winners_store(Run *run)
{
    vector_each (site, &run->request->sites)
        store_site(run, site);
}
