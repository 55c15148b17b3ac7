#include "tune/run/batch.h"

#include "base/clock.h"
#include "tune/journal/in_flight.h"
#include "tune/winner/winner.h"
#include "tune/bounded_call.h"
#include "tune/run/retry.h"
#include "tune/run/schedule.h"
#include "tune/winner/untuned.h"

#include <math.h>
#include <sys/eventfd.h>
#include <unistd.h>

// References may fill this share of the machine's memory before idle ones are dropped.
#define REFERENCE_MEMORY_SHARE 0.25

// What a thread's thread keeps to itself.
typedef struct {
    TuneThread *thread;
    TuneRun *run;
    TrialContext rig;
} ThreadState;

static bool is_being_tried(const TuneRun *run, const TuneItem *item)
{
    for (size_t i = 0; i < run->thread_count; i++)
        if (run->threads[i].item == item)
            return true;
    return false;
}

// Drops the references of finished layers and, when memory is short, of those with the least next.
static void drop_references(TuneRun *run)
{
    double room = REFERENCE_MEMORY_SHARE * (double)host_memory_bytes();
    for (;;) {
        double held = 0;
        TuneItem *least = NULL;
        vector_each (each, &run->items) {
            TuneItem *item = *each;
            held += item->reference ? (double)item->reference->bytes : 0;
            if (item->reference && !is_being_tried(run, item) &&
                (!least || !item_is_open(item) ||
                 (item_is_open(least) && schedule_weight(item) < schedule_weight(least))))
                least = item;
        }
        if (!least || (held <= room && item_is_open(least)))
            return;
        shared_reference_free(least->reference);
        least->reference = NULL;
    }
}

typedef struct {
    const Layer *layer;
    SharedReference *problem;
    Error error;
} Computation;

static void compute(Task *task, void *context)
{
    Computation *computation = context;
    computation->problem = shared_reference_new(computation->layer, REFERENCE_DEFAULT_SEED,
                                                &(Wait){task}, &computation->error);
}

// Each of these is called with the mutex held, and lets go of it while it works. They return false
// when the device is lost.

static bool compute_reference(ThreadState *state, TuneItem *item)
{
    TuneRun *run = state->run;
    item->computing_reference = true;
    drop_references(run);
    pthread_mutex_unlock(&run->mutex);
    Computation computation = {&item->layer->layer};
    bounded_call(compute, &computation, &state->rig.wait, INFINITY);
    pthread_mutex_lock(&run->mutex);
    item->computing_reference = false;
    item->reference = computation.problem;
    if (!computation.problem && computation.error.code != ERROR_INTERRUPTED)
        item_close(item, ITEM_FAILED, "%s", computation.error.message);
    return true;
}

// Without the mutex.
static void append_to_journal(ThreadState *state, const Candidate *candidate,
                              const TrialResult *result, bool confirmed)
{
    cJSON *line = journal_line(candidate, state->thread->device, result);
    if (result->status == TRIAL_TIMEOUT)
        json_add_real(line, "timeout_seconds", state->rig.timeout_seconds);
    if (confirmed)
        cJSON_AddTrueToObject(line, "confirmed");
    Error error;
    if (!journal_append(state->thread->group->journal_path, line, &error)) {
        pthread_mutex_lock(&state->run->mutex);
        run_fail(state->run, &error);
        pthread_mutex_unlock(&state->run->mutex);
    }
    cJSON_Delete(line);
}

static FinishedTrial finished_trial(const TuneRun *run, const Candidate *candidate,
                                    const TrialResult *result)
{
    FinishedTrial trial = {*candidate, result->status, .seconds = run_seconds(run)};
    if (result->status == TRIAL_OK) {
        trial.time_us = result->timing.median_us;
        trial.spread_us = result->timing.spread_us;
    } else {
        trial.reason = xstrdup(result->reason);
        trial.log = xstrdup(result->log);
    }
    return trial;
}

// `confirmed` says that it failed as it did in an earlier run.
static bool try_candidate(ThreadState *state, const Work *work, TrialResult *result,
                          bool *confirmed, Error *error)
{
    TuneRun *run = state->run;
    const TuneThread *thread = state->thread;
    const Retry *retry = retry_find(work->item, &work->candidate);
    Retry earlier = retry ? *retry : (Retry){0};
    work->item->state = ITEM_TUNING;
    work->item->pending++;
    pthread_mutex_unlock(&run->mutex);
    bool suspect =
        in_flight_is_suspect(thread->group->journal_path, &work->candidate, thread->device);
    (suspect ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&run->device_use);
    HeldMark mark = in_flight_mark(thread->group->journal_path, &work->candidate, thread->device);
    bool finished = candidate_try(&work->candidate, &state->rig, work->effort, result, error);
    *confirmed = finished &&
                 retry_confirms(earlier.trial.status, result, run->request->catalog, &state->rig);
    if (finished && !(*confirmed && earlier.was_confirmed) &&
        (work->kind == WORK_TRIAL || retry || suspect || result->status != TRIAL_OK))
        append_to_journal(state, &work->candidate, result, *confirmed);
    in_flight_unmark(&mark);
    pthread_rwlock_unlock(&run->device_use);
    pthread_mutex_lock(&run->mutex);
    work->item->pending--;
    return finished;
}

static bool run_trial(ThreadState *state, const Work *work, Error *error)
{
    TuneItem *item = work->item;
    item->begun++;
    double began = clock_now();
    TrialResult result;
    bool confirmed;
    if (!try_candidate(state, work, &result, &confirmed, error)) {
        schedule_return_trial(item, &work->candidate);
        return error->code == ERROR_INTERRUPTED;
    }
    // A confirmed failure is nothing new, and uses up no trial.
    FinishedTrial trial = finished_trial(state->run, &work->candidate, &result);
    trial.resumed = confirmed;
    best_add_trial(item, trial);
    if (confirmed)
        item->begun--;
    else
        schedule_count_trial(state->run, item, &result, clock_now() - began);
    retry_conclude(item, &work->candidate, confirmed);
    untuned_review(item);
    trial_result_free(&result);
    return true;
}

static bool time_untuned(ThreadState *state, const Work *work, Error *error)
{
    TuneItem *item = work->item;
    item->timing_untuned = true;
    TrialResult result;
    bool finished = try_candidate(state, work, &result, &(bool){false}, error);
    item->timing_untuned = false;
    item->may_lack_untuned = true;
    if (!finished)
        return error->code == ERROR_INTERRUPTED;
    untuned_add_trial(item, finished_trial(state->run, &work->candidate, &result));
    trial_result_free(&result);
    return true;
}

static bool run_comparison(ThreadState *state, Work *work, Error *error)
{
    Comparison *comparison = &work->comparison;
    work->item->in_comparison = true;
    pthread_mutex_unlock(&state->run->mutex);
    pthread_rwlock_rdlock(&state->run->device_use);
    bool finished = comparison_run(comparison, &state->rig, error);
    pthread_rwlock_unlock(&state->run->device_use);
    // A candidate that passed its trial and fails now must not win a later run either.
    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->finalists[i].failed)
            append_to_journal(state, &comparison->finalists[i].candidate,
                              &comparison->finalists[i].failure, false);
    pthread_mutex_lock(&state->run->mutex);
    work->item->in_comparison = false;
    best_apply_comparison(work->item, comparison);
    comparison_free(comparison);
    return finished || error->code == ERROR_INTERRUPTED;
}

static bool do_work(ThreadState *state, Work *work, Error *error)
{
    TuneThread *thread = state->thread;
    eventfd_t earlier_abort;
    eventfd_read(thread->abort_descriptor, &earlier_abort);
    thread->previous = thread->item = work->item;
    state->rig.problem = work->item->reference;
    bool ok = work->kind == WORK_REFERENCE ? compute_reference(state, work->item)
              : work->kind == WORK_TRIAL   ? run_trial(state, work, error)
              : work->kind == WORK_UNTUNED ? time_untuned(state, work, error)
                                           : run_comparison(state, work, error);
    thread->item = NULL;
    return ok;
}

// The run goes on while its group has another thread.
static void lose_device(TuneRun *run, const TuneThread *thread, Error *error)
{
    error_prefix(error, "lost %s", thread->device->name);
    for (const TuneThread *other = run->threads; other < run->threads + run->thread_count;
         other++) {
        if (other != thread && other->group == thread->group && other->active) {
            task_note(run->task, "%s; the other workers go on", error->message);
            return;
        }
    }
    run_fail(run, error);
}

static bool may_work(TuneRun *run)
{
    while (run->paused_since > 0 && !run->stopping)
        pthread_cond_wait(&run->changed, &run->mutex);
    return !run->stopping && !task_cancelled(run->task) && run_seconds_left(run) > 0;
}

void *thread_work(void *argument)
{
    TuneThread *thread = argument;
    TuneRun *run = thread->run;
    lock_set_watcher(task_lock_watcher(run->task));
    ThreadState state = {thread, run,
                         .rig = {.worker = worker_new(thread->device, run->thread_count),
                                 .timeout_seconds = run->request->timeout_seconds,
                                 .wait = {run->task, thread->abort_descriptor}}};
    pthread_mutex_lock(&run->mutex);
    while (may_work(run)) {
        Work work = schedule_next(run, thread);
        Error error;
        if (work.kind == WORK_NONE)
            break;
        if (work.kind == WORK_WAIT) {
            pthread_cond_wait(&run->changed, &run->mutex);
        } else if (work.kind == WORK_ASK_AGAIN) {
            // Walking a sparse space takes long, and the others need the mutex too.
            pthread_mutex_unlock(&run->mutex);
            usleep(100);
            pthread_mutex_lock(&run->mutex);
        } else if (do_work(&state, &work, &error)) {
            run_signal(run);
        } else {
            lose_device(run, thread, &error);
            break;
        }
    }
    thread->active = false;
    run_signal(run);
    pthread_mutex_unlock(&run->mutex);
    worker_free(state.rig.worker);
    return NULL;
}
