// A run without a device: the tests play the workers, and make up the results.
#pragma once

#include "../support.h"

#include "tune/winner/winner.h"
#include "tune/run/schedule.h"
#include "tune/winner/untuned.h"
#include "tune/targets/load_cached.h"

static const Device device = {.name = (char[]){"d"},
                              .driver = (char[]){"1"},
                              .type = DEVICE_GPU,
                              .compute_units = 4,
                              .max_work_group_size = 256,
                              .max_work_item_sizes = {256, 256, 256},
                              .local_memory_bytes = 1 << 16};
static Catalog *catalog;
static TuneRequest request;
static TuneRun run;
static TuneThread thread;
static SharedReference reference;

static inline void start_request(int64_t trials)
{
    Error error;
    catalog = catalog_load(CATALOG_BUILTIN, NULL, &error);
    request = (TuneRequest){catalog, .strategy = STRATEGY_RANDOM, .most_trials = trials};
    vector_push(&request.groups, (DeviceGroup){.cache_path = xstrdup("none/c.json")});
    vector_push(&request.groups.items[0].devices, &device);
    assert_ok(tune_request_load(&request, &error), error);
}

static inline void add_layer(const char *name, const char *spec)
{
    Layer layer = layer_from(spec);
    layer_list_add(&request.layers, name, &layer);
}

static inline TuneItem *start_items(void)
{
    run = (TuneRun){&request, .items = items_list(&request), .thread_count = 1,
                    .mutex = PTHREAD_MUTEX_INITIALIZER};
    thread = (TuneThread){&run, request.groups.items};
    vector_each (item, &run.items) {
        item_prepare(*item, &request);
        load_cached(*item, &request);
        (*item)->reference = &reference;
    }
    return run.items.items[0];
}

// The layers grow with their number.
static inline TuneItem *start_run(int layers, const char *forced, int64_t trials)
{
    start_request(trials);
    strings_add(&request.forced, forced);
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
    tune_request_free(&request);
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

// For a trial or a untuned. A time of 0 is a hang.
static inline void finish_work(const Work *work, double time_us)
{
    TrialResult result = {time_us > 0 ? TRIAL_OK : TRIAL_TIMEOUT, .timing.median_us = time_us};
    FinishedTrial trial = {work->candidate, result.status, time_us,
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
static inline void run_comparison(const Candidate *loser)
{
    Work work = next_work(WORK_COMPARISON);
    work.comparison.rounds = COMPARISON_ROUNDS;
    for (size_t i = 0; i < work.comparison.count; i++) {
        Finalist *finalist = &work.comparison.finalists[i];
        finalist->failed = candidate_equal(&finalist->candidate, loser);
        if (finalist->failed)
            finalist->failure = (TrialResult){TRIAL_WRONG, xstrdup("it is off"), xstrdup("")};
        for (int round = 0; round < COMPARISON_ROUNDS && !finalist->failed; round++)
            finalist->times_us[round] = item_trial(work.item, &finalist->candidate)->time_us;
    }
    best_apply_comparison(work.item, &work.comparison);
    comparison_free(&work.comparison);
}
