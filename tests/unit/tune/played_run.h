// A run without a device: the tests play the workers, and make up the results.
#pragma once

#include "../support.h"

#include "tune/run/best.h"
#include "tune/run/schedule.h"
#include "tune/run/untuned.h"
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
static Run run;
static Hand hand;
static SharedReference reference;

static inline void start_request(int64_t trials)
{
    Error error;
    catalog = catalog_load(CATALOG_BUILTIN, NULL, &error);
    request = (TuneRequest){catalog, .strategy = STRATEGY_RANDOM, .most_trials = trials};
    vector_push(&request.sites, (Site){.cache_path = xstrdup("none/c.json")});
    vector_push(&request.sites.items[0].devices, &device);
    assert_ok(tune_request_load(&request, &error), error);
}

static inline void add_layer(const char *name, const char *spec)
{
    Layer layer = layer_from(spec);
    layer_list_add(&request.layers, name, &layer);
}

static inline Subject *start_subjects(void)
{
    run = (Run){&request, .subjects = subjects_list(&request), .hand_count = 1,
                .mutex = PTHREAD_MUTEX_INITIALIZER};
    hand = (Hand){&run, request.sites.items};
    vector_each (subject, &run.subjects) {
        subject_prepare(*subject, &request);
        recall_records(*subject, &request);
        (*subject)->reference = &reference;
    }
    return run.subjects.items[0];
}

// The layers grow with their number.
static inline Subject *start_run(int layers, const char *forced, int64_t trials)
{
    start_request(trials);
    strings_add(&request.forced, forced);
    for (int i = 0; i < layers; i++) {
        char *spec = xasprintf("fc in=1x4096 out=%d", 16 << i);
        add_layer(spec, spec);
        free(spec);
    }
    return start_subjects();
}

static inline void end_run(void)
{
    vector_each (subject, &run.subjects)
        (*subject)->reference = NULL;
    subjects_free(&run.subjects);
    tune_request_free(&request);
    catalog_free(catalog);
}

static inline Work any_work(void)
{
    Work work;
    while ((work = schedule_next(&run, &hand)).kind == WORK_ASK_AGAIN)
        continue;
    if (work.kind == WORK_TRIAL)
        work.subject->begun++;
    return work;
}

static inline Work next_work(WorkKind expected)
{
    Work work = any_work();
    ck_assert_int_eq(work.kind, expected);
    return work;
}

// For a trial or a comparison. A time of 0 is a hang.
static inline void finish_work(const Work *work, double time_us)
{
    TrialResult result = {time_us > 0 ? TRIAL_OK : TRIAL_TIMEOUT, .timing.median_us = time_us};
    Attempt attempt = {work->candidate, result.status, time_us,
                       .reason = time_us > 0 ? NULL : xstrdup("it hung"),
                       .log = time_us > 0 ? NULL : xstrdup("")};
    if (work->kind == WORK_COMPARISON) {
        untuned_add_comparison(work->subject, attempt);
        return;
    }
    standings_add(work->subject, attempt);
    untuned_admit(work->subject);
    schedule_count_trial(&run, work->subject, &result, 1);
}

static inline Work run_trial(double time_us)
{
    Work work = next_work(WORK_TRIAL);
    finish_work(&work, time_us);
    return work;
}

// The `loser` gives a wrong result. The others take as long as in their trials.
static inline void hold_contest(const Candidate *loser)
{
    Work work = next_work(WORK_CONTEST);
    work.contest.rounds = CONTEST_ROUNDS;
    for (size_t i = 0; i < work.contest.count; i++) {
        Contestant *contestant = &work.contest.contestants[i];
        contestant->failed = candidate_equal(&contestant->candidate, loser);
        if (contestant->failed)
            contestant->failure = (TrialResult){TRIAL_WRONG, xstrdup("it is off"), xstrdup("")};
        for (int round = 0; round < CONTEST_ROUNDS && !contestant->failed; round++)
            contestant->times_us[round] =
                standings_attempt(work.subject, &contestant->candidate)->time_us;
    }
    standings_settle(work.subject, &work.contest);
    contest_free(&work.contest);
}
