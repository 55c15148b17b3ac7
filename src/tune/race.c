// Items race in batches, as large as the target takes. Step N of a batch evaluates the N-th
// contender of each item. The pool first builds and verifies the steps side by side; then one
// worker times them in rounds, with nothing else going on.
#include "tune/race_internal.h"

#include "base/clock.h"
#include "base/number.h"
#include "worker/pool.h"

#include <math.h>

#define FIRST_EFFORT ((Effort){.samples = 1})
#define ROUND_EFFORT ((Effort){.samples = 5, .seconds = 0.02})
// A slow contender that is this far behind gets one round of fewer samples.
#define FAR_BEHIND 3.0
#define SLOW_US 10e3
#define SLOW_EFFORT ((Effort){.samples = 3})
// And one that is this slow as well gets none.
#define VERY_SLOW_US 500e3

enum { VERIFYING = -1 };

typedef struct {
    const TuneRequest *request;
    VECTOR(RaceItem) items;
    size_t steps;
    int round;
} RaceBatch;

static double fastest_us(const RaceItem *raced)
{
    double time_us = INFINITY;
    vector_each (contender, &raced->contenders)
        if (contender->result.status == TRIAL_OK)
            time_us = fmin(time_us, contender->result.timing.median_us);
    return time_us;
}

// No samples for one that sits out the round.
static Effort effort_for(const RaceItem *raced, const Contender *contender, int round)
{
    if (round == VERIFYING)
        return FIRST_EFFORT;
    double time_us = contender->result.timing.median_us;
    if (contender->result.status != TRIAL_OK)
        return (Effort){0};
    if (time_us < SLOW_US || time_us < FAR_BEHIND * fastest_us(raced))
        return ROUND_EFFORT;
    return round == 0 && time_us < VERY_SLOW_US ? SLOW_EFFORT : (Effort){0};
}

// A batch that fails as a whole is halved until one configuration is at fault.
static bool evaluate(const TuneTarget *target, TrialBatch batch, Error *error)
{
    if (!wait_continue(&batch.wait, error) || !target->evaluate(&batch, error)) {
        for (size_t i = 0; i < batch.count; i++)
            batch.evaluations[i].result = (TrialResult){0};
        return false;
    }
    if (!batch.failed_together || batch.count == 1)
        return true;
    for (size_t i = 0; i < batch.count; i++) {
        trial_result_free(&batch.evaluations[i].result);
        batch.evaluations[i].result = (TrialResult){0};
    }
    batch.failed_together = false;
    TrialBatch rest = batch;
    batch.count /= 2;
    rest.evaluations += batch.count;
    rest.count -= batch.count;
    return evaluate(target, batch, error) && evaluate(target, rest, error);
}

static TrialBatch setup_for(const TuneRequest *request, const PoolThread *thread)
{
    return (TrialBatch){request->owner, thread->worker, request->timeout_seconds, thread->wait};
}

static bool run_step(const PoolThread *thread, size_t step, void *context, Error *error)
{
    const RaceBatch *batch = context;
    SCOPED VECTOR(Evaluation) evaluations = {0};
    SCOPED VECTOR(Contender *) contenders = {0};
    vector_each (raced, &batch->items) {
        Contender *contender =
            step < raced->contenders.count ? &raced->contenders.items[step] : NULL;
        Effort effort = contender ? effort_for(raced, contender, batch->round) : (Effort){0};
        if (!effort.samples)
            continue;
        vector_push(&contenders, contender);
        vector_push(&evaluations, (Evaluation){&raced->item->info, raced->item->reference,
                                               contender->config, effort});
    }
    TrialBatch trials = setup_for(batch->request, thread);
    trials.evaluations = evaluations.items;
    trials.count = evaluations.count;
    bool ok = !trials.count || evaluate(batch->request->target, trials, error);
    for (size_t i = 0; i < evaluations.count; i++) {
        Contender *contender = contenders.items[i];
        trial_result_free(&contender->result);
        contender->result = evaluations.items[i].result;
        if (batch->round != VERIFYING) {
            contender->times_us[contender->rounds] = contender->result.timing.median_us;
            contender->spreads_us[contender->rounds++] = contender->result.timing.spread_us;
        }
    }
    return ok;
}

static bool run_batch(RaceBatch *batch, WorkerPool *pool, Error *error)
{
    batch->round = VERIFYING;
    if (batch->steps && !worker_pool_for_each(pool, batch->steps, run_step, batch, error))
        return false;
    // Where a round costs as much as a trial, the trial has timed many runs of everything.
    int rounds = batch->request->target->trials_per_challenge ? 0 : RACE_ROUNDS;
    // Every other round runs backwards, so that a steady drift favours none.
    for (batch->round = 0; batch->round < rounds; batch->round++)
        for (size_t i = 0; i < batch->steps; i++)
            if (!run_step(worker_pool_thread(pool, 0), batch->round % 2 ? batch->steps - 1 - i : i,
                          batch, error))
                return false;
    return true;
}

// An item whose reference can't be computed has a problem instead of contenders.
static bool add_item(const Race *race, RaceBatch *batch, TuneItem *item, const PoolThread *thread,
                     Error *error)
{
    const TuneTarget *target = batch->request->target;
    vector_push(&batch->items, (RaceItem){item});
    RaceItem *raced = vector_last(&batch->items);
    item_prepare(item, batch->request);
    race_add_contenders(race, raced);
    TrialBatch naming = setup_for(batch->request, thread);
    naming.evaluations = &(Evaluation){&item->info};
    naming.count = 1;
    if (raced->contenders.count && target->new_reference &&
        !(item->reference = target->new_reference(&naming, &item->reference_bytes, error))) {
        raced->contenders.count = 0;
        item_close(item, ITEM_FAILED, "%s", error->message);
        return error->code != ERROR_INTERRUPTED;
    }
    batch->steps = (size_t)max_i64((int64_t)batch->steps, (int64_t)raced->contenders.count);
    return true;
}

static bool race_items(Race *race, const TuneRequest *request, TuneItem **items, size_t count,
                       WorkerPool *pool, Error *error)
{
    const PoolThread *thread = worker_pool_thread(pool, 0);
    RaceBatch batch = {request};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = task_continue(thread->wait.task, error) &&
             add_item(race, &batch, items[i], thread, error);
    ok = ok && run_batch(&batch, pool, error);
    vector_each (raced, &batch.items) {
        if (ok)
            race_add_rows(race, raced, thread->wait.task);
        vector_each (contender, &raced->contenders)
            trial_result_free(&contender->result);
        vector_free(&raced->contenders);
        item_drop_reference(raced->item);
    }
    vector_free(&batch.items);
    return ok;
}

static int in_order(const void *a, const void *b)
{
    size_t first = ((const RaceRow *)a)->position, second = ((const RaceRow *)b)->position;
    return (first > second) - (first < second);
}

bool race_run(Race *race, const TuneRequest *request, Task *task, Error *error)
{
    const TuneTarget *target = request->target;
    SCOPED_WITH(items_free) TuneItems items = items_list(request);
    WorkerPool *pool = worker_pool_on(request->groups.items->devices.items[0],
                                      target->most_workers ? target->most_workers : SIZE_MAX, task);
    double started = clock_now();
    bool ok = true;
    for (size_t done = 0, count; ok && done < items.count; done += count) {
        count = items.count - done;
        count = count < target->largest_batch ? count : target->largest_batch;
        double fraction = (double)done / (double)items.count;
        task_report(task, count < items.count ? fraction : -1,
                    done ? (clock_now() - started) * (1 / fraction - 1) : -1, "racing %s",
                    count > 1 ? "all layers at once" : items.items[done]->info.name);
        ok = race_items(race, request, items.items + done, count, pool, error);
    }
    worker_pool_free(pool);
    vector_sort(&race->rows, in_order);
    race->unreached = target->row_count(request->owner) - race->rows.count;
    return ok || (error->code == ERROR_INTERRUPTED && race->rows.count);
}
