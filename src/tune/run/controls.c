// The part of run.h that sends progress to the owner, and reads its requests.
#include "base/clock.h"
#include "tune/run/schedule.h"
#include "tune/winner/winner.h"

#include <math.h>

typedef struct {
    const TuneRequest *request;
    TuneProgress *progress;
    TuneProgress update; // of its items, those without a name have changed only their estimates
    size_t covered;      // items with an entry
} ProgressExchange;

// By the budget, or by the trials that are left if those will end it sooner.
static double estimate_seconds_left(const TuneRun *run)
{
    double trials_left = 0;
    vector_each (item, &run->items)
        if (item_is_open(*item))
            trials_left += schedule_trials_left(run, *item) + (double)(*item)->pending;
    double by_trials =
        run->trials ? trials_left * run_seconds(run) / (double)run->trials : INFINITY;
    return fmin(run_seconds_left(run), by_trials);
}

static void estimate_item(const TuneRun *run, const TuneItem *item, double share, double left,
                          ItemProgress *shown)
{
    double ahead = share * left * (double)run->threads.count;
    if (item->state > ITEM_TUNING) {
        shown->fraction = 1;
        shown->seconds_left = 0;
    } else if (isinf(left)) {
        shown->fraction = shown->seconds_left = -1;
    } else {
        bool has_run = (int64_t)item->finished.count > item->resumed;
        shown->fraction = has_run ? item->spent_seconds / (item->spent_seconds + ahead) : 0;
        shown->seconds_left = share * left;
    }
}

static void gather_items(TuneRun *run, double left, ProgressExchange *exchange)
{
    double weights = 0;
    vector_each (item, &run->items)
        weights += item_is_open(*item) ? schedule_weight(*item) : 0;
    vector_each (each, &run->items) {
        TuneItem *item = *each;
        ItemProgress shown = item->changed ? item_progress_of(item) : (ItemProgress){0};
        item->changed = false;
        estimate_item(run, item, weights > 0 ? schedule_weight(item) / weights : 0, left, &shown);
        if (item == run->latest)
            exchange->update.current = exchange->update.items.count;
        vector_push(&exchange->update.items, shown);
        exchange->covered += item->state > ITEM_TUNING || best_of_item(item);
        vector_each (note, &item->notes)
            task_note(run->task, "%s", *note);
        strings_free(&item->notes);
    }
}

static void gather_update(TuneRun *run, ProgressExchange *exchange)
{
    TuneProgress *update = &exchange->update;
    double left = run->ended ? 0 : estimate_seconds_left(run);
    gather_items(run, left, exchange);
    update->phase = run->ended                             ? TUNING_PHASE_ENDED
                    : exchange->covered < run->items.count ? TUNING_PHASE_COVERING
                    : run->in_finals                       ? TUNING_PHASE_FINALS
                                                           : TUNING_PHASE_SEARCHING;
    update->noun = run->request->target->noun;
    update->seconds = run_seconds(run);
    update->seconds_left = isinf(left) ? -1 : left;
    update->fraction = isinf(left) ? -1 : update->seconds / (update->seconds + left);
    update->trials_per_second = (double)run->trials / update->seconds;
}

// On the owner's thread.
static void swap_with_owner(void *context)
{
    ProgressExchange *exchange = context;
    TuneProgress *progress = exchange->progress, *update = &exchange->update;
    for (size_t i = 0; i < update->items.count; i++) {
        if (i == progress->items.count)
            vector_push(&progress->items, (ItemProgress){0});
        ItemProgress *shown = &progress->items.items[i], *fresh = &update->items.items[i];
        fresh->skip = shown->skip;
        if (fresh->name) {
            item_progress_free(shown);
            *shown = *fresh;
        }
        shown->fraction = fresh->fraction;
        shown->seconds_left = fresh->seconds_left;
    }
    update->paused = progress->paused && update->phase != TUNING_PHASE_ENDED;
    update->stop = progress->stop;
    update->budget_seconds = progress->budget_seconds;
    TuneProgress updated = *update;
    updated.items = progress->items;
    *progress = updated;
    // What it asks for is read in the next exchange.
    if (exchange->request->on_progress)
        exchange->request->on_progress(progress, exchange->request->progress_context);
}

static void apply_controls(TuneRun *run, const TuneProgress *controls)
{
    if (controls->paused && run->paused_since == 0) {
        run->paused_since = clock_now();
    } else if (!controls->paused && run->paused_since > 0) {
        run->paused_seconds += clock_now() - run->paused_since;
        run->paused_since = 0;
        pthread_cond_broadcast(&run->changed);
    }
    if (controls->budget_seconds != run->budget_seconds)
        schedule_extend(run, controls->budget_seconds);
    if (controls->stop)
        run->stopping = run->stopped_by_user = true;
    for (size_t i = 0; i < run->items.count; i++) {
        TuneItem *item = run->items.items[i];
        if (controls->items.items[i].skip && item_is_open(item)) {
            item_close(item, ITEM_SKIPPED, "skipped on request");
            run_abort(run, item);
        }
    }
}

static void report_progress(const TuneRun *run, const ProgressExchange *exchange, int64_t trials)
{
    const TuneProgress *update = &exchange->update;
    const char *doing = update->paused                         ? "paused"
                        : update->phase == TUNING_PHASE_FINALS ? "finals"
                                                               : "tuning";
    task_report(run->task, update->fraction, update->seconds_left, "%s %zu/%zu, %lld trial%s",
                doing, exchange->covered, run->items.count, (long long)trials, text_plural(trials));
}

void controls_exchange(TuneRun *run, TuneProgress *progress)
{
    ProgressExchange exchange = {run->request, progress};
    pthread_mutex_lock(&run->mutex);
    gather_update(run, &exchange);
    int64_t trials = run->trials;
    pthread_mutex_unlock(&run->mutex);

    task_call_owner(run->task, swap_with_owner, &exchange);
    report_progress(run, &exchange, trials);

    pthread_mutex_lock(&run->mutex);
    if (!run->ended)
        apply_controls(run, &exchange.update);
    pthread_mutex_unlock(&run->mutex);
    vector_free(&exchange.update.items);
}
