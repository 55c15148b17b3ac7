#include "tune/run/run.h"

#include "base/clock.h"
#include "base/statistics.h"
#include "tune/winner/winner.h"

#include <math.h>
#include <sys/eventfd.h>

// A device is noisy when its winners' times usually spread by more than this share.
#define TOLERATED_NOISE 0.05

double run_seconds(const TuneRun *run)
{
    double now = run->paused_since > 0 ? run->paused_since : clock_now();
    return now - run->request->started - run->paused_seconds;
}

double run_seconds_left(const TuneRun *run)
{
    if (run->budget_seconds == 0)
        return INFINITY;
    return fmax(run->budget_seconds - run->closing_seconds - run_seconds(run), 0);
}

void run_fail(TuneRun *run, const Error *error)
{
    if (!run->failed)
        run->error = *error;
    run->failed = run->stopping = true;
    run_signal(run);
}

void run_signal(TuneRun *run)
{
    pthread_cond_broadcast(&run->changed);
    eventfd_write(run->wake_descriptor, 1);
}

void run_abort(TuneRun *run, const TuneItem *item)
{
    for (size_t i = 0; i < run->threads.count; i++) {
        const TuneThread *thread = &run->threads.items[i];
        if (thread->active && (!item || (thread->holds[item->position] && thread->batch_size == 1)))
            pool_thread_abort(worker_pool_thread(run->pool, i));
    }
    pthread_cond_broadcast(&run->changed);
}

static GroupResult group_result(const TuneRun *run, const DeviceGroup *group,
                                const ItemProgress *rows)
{
    GroupResult result = {xstrdup(group->devices.items[0]->name), xstrdup(group->store_path),
                          xstrdup(group->journal_path), (int64_t)group->devices.count};
    SCOPED VECTOR(double) noises = {0};
    vector_each (item, &run->items) {
        const ItemProgress *row = &rows[(*item)->position];
        if ((*item)->info.group != group || !row->winner || row->default_time_us == 0)
            continue;
        double count = (double)row->names.count;
        result.default_time_us += count * row->default_time_us;
        result.time_us += count * row->winner->time_us;
        result.latest_us += count * row->winner->latest_us;
        const BestConfig *best = best_of_item(*item);
        vector_push(&noises, best->spread_us / best->time_us);
    }
    result.noise = statistics_median(noises.items, noises.count);
    result.noisy = result.noise > TOLERATED_NOISE;
    return result;
}

TuneResult run_result(const TuneRun *run)
{
    TuneResult result = {
        .trials = run->trials,
        .workers = (int64_t)run->threads.count,
        .ending = task_cancelled(run->task)    ? ENDING_INTERRUPTED
                  : run->stopped_by_user       ? ENDING_STOPPED
                  : run_seconds_left(run) == 0 ? ENDING_BUDGET
                                               : ENDING_COMPLETE,
        .seconds = run_seconds(run),
        .budget_seconds = run->budget_seconds,
    };
    vector_each (item, &run->items) {
        ItemProgress row = item_progress_of(*item);
        result.failed += row.state == ITEM_FAILED;
        result.unreached += row.state == ITEM_WAITING;
        result.winners += row.winner != NULL;
        vector_push(&result.items, row);
    }
    vector_each (group, &run->request->groups)
        vector_push(&result.groups, group_result(run, group, result.items.items));
    return result;
}
