#include "tune/winner/store_winners.h"

#include "tune/winner/untuned.h"

typedef struct {
    VECTOR(Winner) winners;
    VECTOR(BestConfig *) bests;
    VECTOR(TuneItem *) items;
    VECTOR(cJSON *) trees; // that the records point to
} Batch;

static void add_to_batch(Batch *batch, TuneItem *item, BestConfig *best)
{
    const Device *device = item->device;
    const Candidate *candidate = &best->candidate;
    const Kernel *kernel = candidate->kernel;
    cJSON *config = config_to_json(kernel, &candidate->config);
    cJSON *compared = untuned_compared(item, best);
    vector_push(&batch->trees, config);
    vector_push(&batch->trees, compared);
    vector_push(&batch->items, item);
    vector_push(&batch->bests, best);
    CacheRecord record = {
        .device = device->name,
        .driver = device->driver,
        .layer = "",
        .kernel = kernel->name,
        .index = config_index(kernel, &candidate->config),
        .config = config,
        .fingerprint = kernel->fingerprint,
        .time_us = best->recorded_us,
        .spread_us = best->spread_us,
        .compared = compared,
    };
    vector_push(&batch->winners, (Winner){.layer = *candidate->layer,
                                          .units = device->compute_units,
                                          .record = record,
                                          .known_us = best->stored_us});
    best->unsaved = false;
    best->has_entry = true;
    best->compared = cJSON_GetArraySize(compared);
}

static Batch collect(TuneRun *run, const DeviceGroup *group, bool at_end)
{
    Batch batch = {0};
    vector_each (item, &run->items) {
        for (size_t i = 0; i < MAX_VARIANTS && (*item)->group == group; i++) {
            BestConfig *best = &(*item)->bests[i];
            if (best->unsaved && best->verdict.when <= (at_end ? STORE_AT_END : STORE_NOW))
                add_to_batch(&batch, *item, best);
        }
    }
    return batch;
}

static void take_results(const Batch *batch)
{
    for (size_t i = 0; i < batch->winners.count; i++) {
        const Winner *winner = &batch->winners.items[i];
        BestConfig *best = batch->bests.items[i];
        batch->items.items[i]->changed = true;
        free(best->refusal);
        best->refusal = store_describe(winner);
        if (winner->result == STORE_WRITTEN)
            best->stored_us = winner->record.time_us;
    }
}

static bool write_batch(const TuneRun *run, const DeviceGroup *group, Batch *batch, Error *error)
{
    const TuneRequest *request = run->request;
    Strings own_kernels = {0};
    KernelSources sources = {0};
    vector_each (kernel, &request->catalog->kernels) {
        strings_add(&own_kernels, (*kernel)->name);
        sources_add_kernel(&sources, (*kernel)->name, (*kernel)->fingerprint);
    }
    StoreRules rules = {&own_kernels, request->overwrite, request->overwrite, &sources};
    bool ok = request->store(request->store_context, run->task, group, batch->winners.items,
                             batch->winners.count, &rules, error);
    strings_free(&own_kernels);
    sources_free(&sources);
    return ok;
}

static void store_group(TuneRun *run, const DeviceGroup *group, bool at_end)
{
    pthread_mutex_lock(&run->mutex);
    Batch batch = collect(run, group, at_end);
    pthread_mutex_unlock(&run->mutex);
    if (batch.winners.count == 0)
        return;
    Error error;
    bool ok = write_batch(run, group, &batch, &error);
    pthread_mutex_lock(&run->mutex);
    if (ok)
        take_results(&batch);
    else
        run_fail(run, &error);
    pthread_mutex_unlock(&run->mutex);
    vector_each (tree, &batch.trees)
        cJSON_Delete(*tree);
    vector_free(&batch.trees);
    vector_free(&batch.items);
    vector_free(&batch.bests);
    vector_free(&batch.winners);
}

void store_bests(TuneRun *run, bool at_end)
{
    vector_each (group, &run->request->groups)
        store_group(run, group, at_end);
}
