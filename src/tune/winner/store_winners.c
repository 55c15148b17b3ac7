// The part of run.h that gives the bests that have changed to the target.
#include "tune/run/run.h"
#include "tune/winner/winner.h"

#include <math.h>

typedef struct {
    VECTOR(BestToStore) bests;
    TuneItems items; // of each
} UnsavedBests;

// An empty trial where there is none.
static FinishedTrial fastest_in_one_launch(const TuneItem *item, const BestConfig *best)
{
    const TargetItem *info = &item->info;
    FinishedTrial fastest = {0};
    if (!info->target->launches || info->target->launches(info, &best->config) <= 1)
        return fastest;
    vector_each (trial, &item->finished)
        if (trial->status == TRIAL_OK && trial->config.variant == best->config.variant &&
            (!fastest.config.kernel || trial->time_us < fastest.time_us) &&
            info->target->launches(info, &trial->config) == 1)
            fastest = *trial;
    // Only noise could put it ahead of the winner.
    fastest.time_us = fmax(fastest.time_us, best->recorded_us);
    return fastest;
}

static UnsavedBests collect(TuneRun *run, const DeviceGroup *group, bool at_end)
{
    UnsavedBests unsaved = {0};
    vector_each (each, &run->items) {
        TuneItem *item = *each;
        for (size_t i = 0; i < MOST_VARIANTS && item->info.group == group; i++) {
            BestConfig *best = &item->bests[i];
            bool may_gain = at_end && best->config.kernel && best->has_entry &&
                            best_is_known(best) && !best->stale;
            if (!(best->unsaved || may_gain) ||
                best->verdict.when > (at_end ? STORE_AT_END : STORE_NOW))
                continue;
            FinishedTrial single = fastest_in_one_launch(item, best);
            if (!best->unsaved &&
                (!single.config.kernel || tune_config_equal(&single.config, &best->one_launch)))
                continue;
            best->one_launch = single.config;
            uint32_t beaten = untuned_defaults_beaten(item, best);
            vector_push(&unsaved.items, item);
            vector_push(&unsaved.bests,
                        (BestToStore){&item->info, best->config, best->recorded_us,
                                      best->recorded_spread_us, best->stored_us, beaten,
                                      best->confirmed, .one_launch = single.config,
                                      .one_launch_us = single.time_us});
            best->unsaved = false;
            best->has_entry = true;
            best->defaults_beaten = __builtin_popcount(beaten);
        }
    }
    return unsaved;
}

static void take_outcome(TuneItem *item, const BestToStore *stored)
{
    BestConfig *best = best_of_variant(item, stored->config.variant);
    item->changed = true;
    free(best->refusal);
    best->refusal = stored->refusal;
    if (!stored->refusal)
        best->stored_us = stored->time_us;
}

static void store_group(TuneRun *run, const DeviceGroup *group, bool at_end)
{
    pthread_mutex_lock(&run->mutex);
    UnsavedBests unsaved = collect(run, group, at_end);
    pthread_mutex_unlock(&run->mutex);
    if (unsaved.bests.count == 0)
        return;
    Error error;
    bool ok = run->request->target->store_best(run->request->owner, group, unsaved.bests.items,
                                               unsaved.bests.count, run->task, &error);
    pthread_mutex_lock(&run->mutex);
    for (size_t i = 0; ok && i < unsaved.bests.count; i++)
        take_outcome(unsaved.items.items[i], &unsaved.bests.items[i]);
    if (!ok)
        run_fail(run, &error);
    pthread_mutex_unlock(&run->mutex);
    vector_free(&unsaved.items);
    vector_free(&unsaved.bests);
}

void store_bests(TuneRun *run, bool at_end)
{
    vector_each (group, &run->request->groups)
        store_group(run, group, at_end);
}
