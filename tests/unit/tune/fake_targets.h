// Two targets that need no device, whose times are made up and have a known optimum. "Stencils" run
// one at a time, and have tunables of each type. A "network" times all its items in one trial.
#pragma once

#include "../support.h"

#include "tune/tuner.h"

#include <math.h>
#include <pthread.h>

enum { FAKE_ROWS = 6, CRASHING_ITEM = 2, CRASHING_INDEX = 1 };

typedef struct {
    char kernel[16];
    cJSON *values;
    double time_us;
} FakeEntry;

typedef struct {
    FakeEntry entries[FAKE_ROWS]; // the store
    double slowdown;              // of every time
    pthread_mutex_t mutex;        // for the rest
    int batches, evaluations, full_batches, full_comparisons;
} Fake;

static size_t fake_row_count(const void *owner)
{
    (void)owner;
    return FAKE_ROWS;
}

static void fake_key(TargetItem *item)
{
    item->name = xasprintf("row%zu", item->row);
    item->key = xasprintf("%s %zu", item->target->noun, item->row);
    item->summary = xstrdup("made up");
    item->size = 1 + (double)item->row;
}

static void fake_free_item(TargetItem *item)
{
    for (TuneKernel *kernel = item->state; kernel && kernel->name; kernel++)
        tunable_list_free(&kernel->tunables);
    free(item->state);
}

// The default is the first value of each tunable of the first kernel.
static void fake_add_spaces(TargetItem *item, TuneKernel *kernels)
{
    item->state = kernels;
    item->baseline =
        (TuneConfig){kernels, target_add_variant(item, xstrdup(item->key), xstrdup(""))};
    for (; kernels->name; kernels++)
        target_add_space(item, kernels);
}

static void fake_add_tunable(TuneKernel *kernel, const char *name, const char *json)
{
    TunableValues tunable = {xstrdup(name)};
    cJSON *values = cJSON_Parse(json), *value;
    cJSON_ArrayForEach (value, values)
        tunable_add_value(&tunable, tunable_value_from_json(value));
    cJSON_Delete(values);
    vector_push(&kernel->tunables, tunable);
}

static void fake_load_best(TargetItem *item)
{
    const FakeEntry *entry = &((Fake *)item->owner)->entries[item->row];
    const KernelSpace *space = target_find_space(item, entry->kernel);
    if (!space)
        return;
    item->stored[0] = (StoredBest){{space->kernel, item->variants}, entry->time_us};
    ck_assert(tune_config_from_json(&item->stored[0].config, entry->values));
}

static bool fake_store_best(void *owner, const DeviceGroup *group, BestToStore *bests, size_t count,
                            Task *task, Error *error)
{
    (void)group, (void)task, (void)error;
    for (const BestToStore *best = bests; best < bests + count; best++) {
        FakeEntry *entry = &((Fake *)owner)->entries[best->item->row];
        cJSON_Delete(entry->values);
        *entry = (FakeEntry){.values = tune_config_to_json(&best->config), best->time_us};
        strcpy(entry->kernel, best->config.kernel->name);
    }
    return true;
}

static void fake_count(const TrialBatch *batch)
{
    Fake *fake = batch->owner;
    size_t compared = 0;
    // Only a comparison's rounds are given so long.
    for (size_t i = 0; i < batch->count; i++)
        compared += batch->evaluations[i].effort.seconds == 0.005;
    pthread_mutex_lock(&fake->mutex);
    fake->batches++;
    fake->evaluations += (int)batch->count;
    fake->full_batches += batch->count == FAKE_ROWS;
    fake->full_comparisons += compared == FAKE_ROWS;
    pthread_mutex_unlock(&fake->mutex);
}

static void stencil_spaces(TargetItem *item)
{
    TuneKernel *kernels = xcalloc(2, sizeof *kernels);
    *kernels = (TuneKernel){"blur", "1"};
    fake_add_tunable(kernels, "block", "[8, 16, 32]");
    fake_add_tunable(kernels, "bias", "[0.1, 0.30000000000000004]");
    fake_add_tunable(kernels, "mode", "[\"plain\", \"tiled\", \"sloppy\"]");
    fake_add_spaces(item, kernels);
}

// It rules out what would be the fastest block of the last row.
static bool stencil_fits(const TargetItem *item, const TuneConfig *config)
{
    return item->row != FAKE_ROWS - 1 || tune_config_value(config, 0).number != 32;
}

// The fastest is tiled, with the larger bias and the row's block. Sloppy gives wrong results.
static bool stencil_evaluate(TrialBatch *batch, Error *error)
{
    (void)error;
    fake_count(batch);
    Evaluation *only = batch->evaluations;
    const char *mode = tune_config_value(&only->config, 2).word;
    double block = log2(tune_config_value(&only->config, 0).number / 8);
    double time_us = 10 + 5 * fabs(block - (double)(only->item->row % 3)) +
                     (tune_config_value(&only->config, 1).number < 0.2 ? 3 : 0) +
                     (strcmp(mode, "tiled") == 0 ? 0 : 7);
    if (strcmp(mode, "sloppy") == 0)
        only->result = (TrialResult){TRIAL_WRONG, xstrdup("it is off"), xstrdup("")};
    else
        only->result.timing.median_us = time_us * ((Fake *)batch->owner)->slowdown;
    return true;
}

static const TuneTarget stencil_target = {
    .noun = "stencil",
    .largest_batch = 1,
    .row_count = fake_row_count,
    .key = fake_key,
    .spaces = stencil_spaces,
    .evaluate = stencil_evaluate,
    .store_best = fake_store_best,
    .load_best = fake_load_best,
    .fits = stencil_fits,
    .free_item = fake_free_item,
};

// Each item has as many configurations, but "tiled" doesn't have the same tunables on all.
static void network_spaces(TargetItem *item)
{
    TuneKernel *kernels = xcalloc(3, sizeof *kernels);
    kernels[0] = (TuneKernel){"plain", "1"};
    kernels[1] = (TuneKernel){"tiled", "1"};
    fake_add_tunable(&kernels[0], "index", item->row % 2 ? "[0]" : "[0, 1, 2]");
    fake_add_tunable(&kernels[1], "index",
                     item->row % 2 ? "[0, 1, 2, 3, 4, 5, 6, 7]" : "[0, 1, 2, 3, 4, 5]");
    fake_add_spaces(item, kernels);
}

// The fastest is tiled, with the row's number as its index. One configuration ends the whole trial.
static bool network_evaluate(TrialBatch *batch, Error *error)
{
    (void)error;
    fake_count(batch);
    Evaluation *end = batch->evaluations + batch->count;
    for (Evaluation *each = batch->evaluations; each < end; each++) {
        double index = tune_config_value(&each->config, 0).number;
        bool tiled = strcmp(each->config.kernel->name, "tiled") == 0;
        each->result.timing.median_us =
            tiled ? 20 + 4 * fabs(index - (double)each->item->row) : 50 + index;
        batch->failed_together |=
            tiled && each->item->row == CRASHING_ITEM && index == CRASHING_INDEX;
    }
    for (Evaluation *each = batch->evaluations; each < end && batch->failed_together; each++)
        each->result = (TrialResult){TRIAL_CRASHED, xstrdup("it crashed"), xstrdup("")};
    return true;
}

static const TuneTarget network_target = {
    .noun = "node",
    .largest_batch = SIZE_MAX,
    .most_workers = 1,
    .row_count = fake_row_count,
    .key = fake_key,
    .spaces = network_spaces,
    .evaluate = network_evaluate,
    .store_best = fake_store_best,
    .load_best = fake_load_best,
    .free_item = fake_free_item,
};
