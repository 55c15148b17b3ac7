// A run without a device: the tests play the workers, and make up the results.
#pragma once

#include "../support.h"

#include "tune/run/schedule.h"
#include "tune/targets/layers_internal.h"
#include "tune/winner/winner.h"

static const Device device = {.name = (char[]){"d"},
                              .driver = (char[]){"1"},
                              .type = DEVICE_GPU,
                              .compute_units = 4,
                              .max_work_group_size = 256,
                              .max_work_item_sizes = {256, 256, 256},
                              .local_memory_bytes = 1 << 16};
static Catalog *catalog;
static LayerTuning tuning;
static TuneRun run;
static TuneThread thread;
static SharedReference reference;

static inline void start_request(int64_t trials)
{
    Error error;
    catalog = catalog_load(CATALOG_BUILTIN, NULL, &error);
    layer_tuning_init(&tuning, catalog);
    tuning.request.strategy = STRATEGY_RANDOM;
    tuning.request.most_trials = trials;
    tuning.request.seed = 0;
    tuning.request.started = 0;
    tune_request_add_device(&tuning.request, &device, xstrdup("none/c.json"), NULL, &error);
    vector_push(&tuning.caches, (LayerCaches){0});
    assert_ok(layer_tuning_load(&tuning, &error), error);
}

static inline void add_layer(const char *name, const char *spec)
{
    Layer layer = layer_from(spec);
    layer_list_add(&tuning.layers, name, &layer);
}

static inline TuneItem *start_items(void)
{
    run = (TuneRun){&tuning.request, .items = items_list(&tuning.request), .threads = {&thread, 1},
                    .mutex = PTHREAD_MUTEX_INITIALIZER};
    thread =
        (TuneThread){tuning.request.groups.items, .holds = xcalloc(run.items.count, sizeof(bool))};
    vector_each (item, &run.items) {
        item_prepare(*item, &tuning.request);

        (*item)->reference = &reference;
    }
    return run.items.items[0];
}

// The layers grow with their number.
static inline TuneItem *start_run(int layers, const char *forced, int64_t trials)
{
    start_request(trials);
    strings_add(&tuning.forced, forced);
    for (int i = 0; i < layers; i++) {
        char *spec = xasprintf("fc in=1x4096 out=%d", 16 << i);
        add_layer(spec, spec);
        free(spec);
    }
    return start_items();
}

static inline void end_run(void)
{
    vector_each (item, &run.items)
        (*item)->reference = NULL;
    items_free(&run.items);
    layer_tuning_free(&tuning);
    free(thread.holds);
    catalog_free(catalog);
}

static inline Work any_work(void)
{
    Work work;
    while ((work = schedule_next(&run, &thread)).kind == WORK_ASK_AGAIN)
        continue;
    if (work.kind == WORK_TRIAL)
        work.item->begun++;
    return work;
}

static inline Work next_work(WorkKind expected)
{
    Work work = any_work();
    ck_assert_int_eq(work.kind, expected);
    return work;
}

// For a trial, or an untuned choice. A time of 0 is a hang.
static inline void finish_work(const Work *work, double time_us)
{
    TrialResult result = {time_us > 0 ? TRIAL_OK : TRIAL_TIMEOUT, .timing.median_us = time_us};
    FinishedTrial trial = {work->config, result.status, time_us,
                           .reason = time_us > 0 ? NULL : xstrdup("it hung"),
                           .log = time_us > 0 ? NULL : xstrdup("")};
    if (work->kind == WORK_UNTUNED) {
        untuned_add_trial(work->item, trial);
        return;
    }
    best_add_trial(work->item, trial);
    untuned_review(work->item);
    schedule_count_trial(&run, work->item, &result, 1);
}

static inline Work run_trial(double time_us)
{
    Work work = next_work(WORK_TRIAL);
    finish_work(&work, time_us);
    return work;
}

// The `loser` gives a wrong result. The others take as long as in their trials.
static inline void run_comparison(const TuneConfig *loser)
{
    Work work = next_work(WORK_COMPARISON);
    work.comparison.rounds = COMPARISON_ROUNDS;
    for (size_t i = 0; i < work.comparison.count; i++) {
        Finalist *finalist = &work.comparison.finalists[i];
        finalist->failed = tune_config_equal(&finalist->config, loser);
        if (finalist->failed)
            finalist->failure =
                (FinishedTrial){*loser, TRIAL_WRONG, .reason = xstrdup("it is off"), xstrdup("")};
        for (int round = 0; round < COMPARISON_ROUNDS && !finalist->failed; round++)
            finalist->times_us[round] =
                finished_trial_find(&work.item->finished, &finalist->config)->time_us;
    }
    best_apply_comparison(work.item, &work.comparison);
    comparison_free(&work.comparison);
}
