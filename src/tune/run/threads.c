// The threads that do a run's work, each through a worker of its own. A thread fills a batch from
// the schedule, has it evaluated, and takes in the results. A trial then leaves the batch; a
// comparison stays for its next finalist, so that all its rounds run on one worker.
#include "base/number.h"
#include "base/parallel.h"
#include "tune/run/retry.h"
#include "tune/run/schedule.h"
#include "tune/winner/winner.h"

#include <math.h>
#include <unistd.h>

// A GPU's driver opens and closes contexts one at a time, so a short run does better with fewer.
#define CONTEXT_CLOSING_SECONDS 0.06
#define BUDGET_SECONDS_PER_CONTEXT 0.6
// So many more than the cores, which then stay busy while some workers are on the device.
#define SPARE_WORKER_SHARE 0.125
// References may fill this share of the machine's memory before idle ones are dropped.
#define REFERENCE_MEMORY_SHARE 0.25

// What a thread keeps to itself. Every function that takes one is called with the run's mutex held.
typedef struct {
    TuneRun *run;
    TuneThread *thread;
    const PoolThread *pool_thread;
    TrialBatch setup;
    VECTOR(Work) works;
} ThreadState;

static void set_held(TuneThread *thread, const TuneItem *item, bool held)
{
    thread->holds[item->position] = held;
    thread->batch_size = held ? thread->batch_size + 1 : thread->batch_size - 1;
    thread->previous = item;
}

static bool is_held(const TuneRun *run, const TuneItem *item)
{
    vector_each (thread, &run->threads)
        if (thread->holds[item->position])
            return true;
    return false;
}

// Drops the references of finished items and, when memory is short, of those with the least weight.
static void drop_references(TuneRun *run)
{
    double room = REFERENCE_MEMORY_SHARE * (double)host_memory_bytes();
    for (;;) {
        double used = 0;
        TuneItem *least = NULL;
        vector_each (each, &run->items) {
            TuneItem *item = *each;
            used += (double)item->reference_bytes;
            if (item->reference && !is_held(run, item) &&
                (!least || !item_is_open(item) ||
                 (item_is_open(least) && schedule_weight(item) < schedule_weight(least))))
                least = item;
        }
        if (!least || (used <= room && item_is_open(least)))
            return;
        item_drop_reference(least);
    }
}

static void compute_reference(ThreadState *state, TuneItem *item)
{
    TuneRun *run = state->run;
    TrialBatch batch = state->setup;
    batch.evaluations = &(Evaluation){&item->info};
    batch.count = 1;
    item->computing_reference = true;
    set_held(state->thread, item, true);
    drop_references(run);
    pthread_mutex_unlock(&run->mutex);
    Error error;
    size_t bytes = 0;
    void *reference = run->request->target->new_reference(&batch, &bytes, &error);
    pthread_mutex_lock(&run->mutex);
    set_held(state->thread, item, false);
    item->computing_reference = false;
    item->reference = reference;
    item->reference_bytes = bytes;
    if (!reference && error.code != ERROR_INTERRUPTED)
        item_close(item, ITEM_FAILED, "%s", error.message);
    run_signal(run);
}

static void begin_work(ThreadState *state, Work *work)
{
    TuneItem *item = work->item;
    if (work->kind == WORK_COMPARISON) {
        item->in_comparison = true;
        work->config = *comparison_next(&work->comparison);
    } else {
        const Retry *retry = retry_find(item, &work->config);
        work->failed_before = retry ? retry->trial.status : TRIAL_OK;
        work->was_confirmed = retry && retry->was_confirmed;
        item->state = ITEM_TUNING;
        item->pending++;
        item->begun += work->kind == WORK_TRIAL;
        item->timing_untuned |= work->kind == WORK_UNTUNED;
    }
    set_held(state->thread, item, true);
    vector_push(&state->works, *work);
}

// A batch that has begun goes on through a pause.
static bool may_take_work(const ThreadState *state)
{
    TuneRun *run = state->run;
    while (run->paused_since > 0 && !run->stopping && state->works.count == 0)
        pthread_cond_wait(&run->changed, &run->mutex);
    return run->paused_since == 0 && !run->stopping && !task_cancelled(run->task) &&
           run_seconds_left(run) > 0;
}

// Returns false when there is no more work for this thread.
static bool fill_batch(ThreadState *state)
{
    TuneRun *run = state->run;
    while (state->works.count < run->request->target->largest_batch && may_take_work(state)) {
        Work work = schedule_next(run, state->thread);
        if (work.kind == WORK_NONE || (work.kind == WORK_WAIT && state->works.count > 0))
            break;
        pool_thread_clear_abort(state->pool_thread);
        if (work.kind == WORK_WAIT) {
            pthread_cond_wait(&run->changed, &run->mutex);
        } else if (work.kind == WORK_ASK_AGAIN) {
            // Walking a sparse space takes long, and the others need the mutex too.
            pthread_mutex_unlock(&run->mutex);
            usleep(100);
            pthread_mutex_lock(&run->mutex);
        } else if (work.kind == WORK_REFERENCE) {
            compute_reference(state, work.item);
        } else {
            begin_work(state, &work);
        }
    }
    return state->works.count > 0;
}

static FinishedTrial finished_trial(const TuneRun *run, const Work *work)
{
    const TrialResult *result = &work->result;
    FinishedTrial trial = {work->config, result->status, .seconds = run_seconds(run)};
    if (result->status == TRIAL_OK) {
        trial.time_us = result->timing.median_us;
        trial.spread_us = result->timing.spread_us;
    } else {
        trial.reason = xstrdup(result->reason);
        trial.log = xstrdup(result->log);
    }
    return trial;
}

static void end_trial(TuneRun *run, const Work *work)
{
    TuneItem *item = work->item;
    item->pending--;
    if (!work->finished) {
        schedule_return_trial(item, &work->config);
        return;
    }
    // A confirmed failure is nothing new, and uses up no trial.
    FinishedTrial trial = finished_trial(run, work);
    trial.resumed = work->confirms_failure;
    best_add_trial(item, trial);
    if (work->confirms_failure)
        item->begun--;
    else
        schedule_count_trial(run, item, &work->result, work->seconds);
    retry_conclude(item, &work->config, work->confirms_failure);
    untuned_review(item);
}

static void end_untuned(const TuneRun *run, const Work *work)
{
    TuneItem *item = work->item;
    item->pending--;
    item->timing_untuned = false;
    item->may_lack_untuned = true;
    if (work->finished)
        untuned_add_trial(item, finished_trial(run, work));
}

// Returns whether it goes on. Otherwise the rounds that it has completed count.
static bool advance_comparison(const TuneRun *run, Work *work, bool may_go_on)
{
    if (work->finished)
        comparison_record(&work->comparison, finished_trial(run, work));
    const TuneConfig *next = comparison_next(&work->comparison);
    if (next && may_go_on && item_is_open(work->item)) {
        work->config = *next;
        return true;
    }
    work->item->in_comparison = false;
    best_apply_comparison(work->item, &work->comparison);
    comparison_free(&work->comparison);
    return false;
}

// Returns false when the device is lost.
static bool run_batch(ThreadState *state, Error *error)
{
    TuneRun *run = state->run;
    pthread_mutex_unlock(&run->mutex);
    bool ok = batch_run(run, &state->setup, state->works.items, state->works.count, error);
    pthread_mutex_lock(&run->mutex);
    size_t kept = 0;
    vector_each (work, &state->works) {
        bool stays = work->kind == WORK_COMPARISON && advance_comparison(run, work, ok);
        if (work->kind == WORK_TRIAL)
            end_trial(run, work);
        else if (work->kind == WORK_UNTUNED)
            end_untuned(run, work);
        if (work->finished)
            trial_result_free(&work->result);
        work->finished = false;
        if (stays)
            state->works.items[kept++] = *work;
        else
            set_held(state->thread, work->item, false);
    }
    state->works.count = kept;
    run_signal(run);
    return ok || error->code == ERROR_INTERRUPTED;
}

// The run goes on while the group has another thread.
static void lose_device(TuneRun *run, const TuneThread *thread, Error *error)
{
    error_prefix(error, "lost %s", thread->device->name);
    vector_each (other, &run->threads) {
        if (other != thread && other->group == thread->group && other->active) {
            task_note(run->task, "%s; the other workers go on", error->message);
            return;
        }
    }
    run_fail(run, error);
}

static void thread_work(const PoolThread *pool_thread, void *context)
{
    TuneRun *run = context;
    const TuneRequest *request = run->request;
    ThreadState state = {run, &run->threads.items[pool_thread->index], pool_thread,
                         .setup = {request->owner, pool_thread->worker, request->timeout_seconds,
                                   pool_thread->wait}};
    Error error;
    bool has_device = true;
    pthread_mutex_lock(&run->mutex);
    while (has_device && fill_batch(&state))
        has_device = run_batch(&state, &error);
    if (!has_device)
        lose_device(run, state.thread, &error);
    state.thread->active = false;
    run_signal(run);
    pthread_mutex_unlock(&run->mutex);
    vector_free(&state.works);
    worker_end_process(pool_thread->worker);
}

// Compiling takes the host's cores, so the devices share them.
static int64_t threads_per_device(const TuneRequest *request, const Device *device)
{
    int64_t devices = 0;
    vector_each (group, &request->groups)
        devices += (int64_t)group->devices.count;
    double room = (double)worker_pool_size(device);
    if (device->type == DEVICE_GPU) {
        if (room == (double)parallel_cores())
            room += room * SPARE_WORKER_SHARE;
        if (request->budget_seconds > 0)
            room = fmin(room, request->budget_seconds / BUDGET_SECONDS_PER_CONTEXT);
    }
    if (request->target->most_workers)
        room = fmin(room, (double)request->target->most_workers * (double)devices);
    return max_i64((request->workers ? request->workers : (int64_t)room) / devices, 1);
}

void threads_start(TuneRun *run)
{
    SCOPED VECTOR(const Device *) devices = {0};
    vector_each (group, &run->request->groups) {
        vector_each (device, &group->devices) {
            for (int64_t i = threads_per_device(run->request, *device); i > 0; i--) {
                bool *holds = xcalloc(run->items.count, sizeof *holds);
                vector_push(&run->threads, (TuneThread){group, *device, true, holds});
                vector_push(&devices, *device);
                run->closing_seconds += (*device)->type == DEVICE_GPU ? CONTEXT_CLOSING_SECONDS : 0;
            }
        }
    }
    run->pool = worker_pool_new(devices.items, devices.count, run->task);
    Error error;
    if (worker_pool_start(run->pool, thread_work, run, &error))
        return;
    vector_each (thread, &run->threads)
        thread->active = false;
    run_fail(run, &error);
}

void threads_join(TuneRun *run)
{
    worker_pool_free(run->pool);
    vector_each (thread, &run->threads)
        free(thread->holds);
}
