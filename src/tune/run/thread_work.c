#include "tune/run/thread_work.h"

#include "base/clock.h"
#include "tune/journal/in_flight.h"
#include "tune/run/best.h"
#include "tune/run/deadline.h"
#include "tune/run/retry.h"
#include "tune/run/schedule.h"
#include "tune/run/untuned.h"

#include <math.h>
#include <sys/eventfd.h>
#include <unistd.h>

// References may fill this share of the machine's memory before idle ones are dropped.
#define REFERENCE_MEMORY_SHARE 0.25

// What a hand's thread keeps to itself.
typedef struct {
    Hand *hand;
    Run *run;
    Rig rig;
} Shift;

static bool is_in_hand(const Run *run, const Subject *subject)
{
    for (size_t i = 0; i < run->hand_count; i++)
        if (run->hands[i].subject == subject)
            return true;
    return false;
}

// Drops the references of finished layers and, when memory is short, of those with the least claim.
static void drop_references(Run *run)
{
    double room = REFERENCE_MEMORY_SHARE * (double)host_memory_bytes();
    for (;;) {
        double held = 0;
        Subject *least = NULL;
        vector_each (each, &run->subjects) {
            Subject *subject = *each;
            held += subject->reference ? (double)subject->reference->bytes : 0;
            if (subject->reference && !is_in_hand(run, subject) &&
                (!least || !subject_is_open(subject) ||
                 (subject_is_open(least) && schedule_weight(subject) < schedule_weight(least))))
                least = subject;
        }
        if (!least || (held <= room && subject_is_open(least)))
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

static bool compute_reference(Shift *shift, Subject *subject)
{
    Run *run = shift->run;
    subject->computing_reference = true;
    drop_references(run);
    pthread_mutex_unlock(&run->mutex);
    Computation computation = {&subject->layer->layer};
    bounded_call(compute, &computation, &shift->rig.wait, INFINITY);
    pthread_mutex_lock(&run->mutex);
    subject->computing_reference = false;
    subject->reference = computation.problem;
    if (!computation.problem && computation.error.code != ERROR_INTERRUPTED)
        subject_close(subject, ITEM_FAILED, "%s", computation.error.message);
    return true;
}

// Without the mutex.
static void write_down(Shift *shift, const Candidate *candidate, const TrialResult *result,
                       bool confirmed)
{
    cJSON *line = journal_line(candidate, shift->hand->device, result);
    if (result->status == TRIAL_TIMEOUT)
        json_add_real(line, "timeout_seconds", shift->rig.timeout_seconds);
    if (confirmed)
        cJSON_AddTrueToObject(line, "confirmed");
    Error error;
    if (!journal_append(shift->hand->site->journal_path, line, &error)) {
        pthread_mutex_lock(&shift->run->mutex);
        run_fail(shift->run, &error);
        pthread_mutex_unlock(&shift->run->mutex);
    }
    cJSON_Delete(line);
}

static Attempt attempt_of(const Run *run, const Candidate *candidate, const TrialResult *result)
{
    Attempt attempt = {*candidate, result->status, .seconds = run_seconds(run)};
    if (result->status == TRIAL_OK) {
        attempt.time_us = result->timing.median_us;
        attempt.spread_us = result->timing.spread_us;
    } else {
        attempt.reason = xstrdup(result->reason);
        attempt.log = xstrdup(result->log);
    }
    return attempt;
}

// `confirmed` says that it failed as it did in an earlier run.
static bool try_candidate(Shift *shift, const Work *work, TrialResult *result, bool *confirmed,
                          Error *error)
{
    Run *run = shift->run;
    const Hand *hand = shift->hand;
    const Retry *retry = retry_find(work->subject, &work->candidate);
    Retry earlier = retry ? *retry : (Retry){0};
    work->subject->state = ITEM_TUNING;
    work->subject->pending++;
    pthread_mutex_unlock(&run->mutex);
    bool suspect = underway_is_suspect(hand->site->journal_path, &work->candidate, hand->device);
    (suspect ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&run->device_use);
    HeldMark mark = underway_mark(hand->site->journal_path, &work->candidate, hand->device);
    bool finished = candidate_try(&work->candidate, &shift->rig, work->effort, result, error);
    *confirmed = finished &&
                 retry_confirms(earlier.attempt.status, result, run->request->catalog, &shift->rig);
    if (finished && !(*confirmed && earlier.was_confirmed) &&
        (work->kind == WORK_TRIAL || retry || suspect || result->status != TRIAL_OK))
        write_down(shift, &work->candidate, result, *confirmed);
    underway_unmark(&mark);
    pthread_rwlock_unlock(&run->device_use);
    pthread_mutex_lock(&run->mutex);
    work->subject->pending--;
    return finished;
}

static bool run_trial(Shift *shift, const Work *work, Error *error)
{
    Subject *subject = work->subject;
    subject->begun++;
    double began = clock_now();
    TrialResult result;
    bool confirmed;
    if (!try_candidate(shift, work, &result, &confirmed, error)) {
        schedule_return_trial(subject, &work->candidate);
        return error->code == ERROR_INTERRUPTED;
    }
    // A confirmed failure is nothing new, and uses up no trial.
    Attempt attempt = attempt_of(shift->run, &work->candidate, &result);
    attempt.resumed = confirmed;
    standings_add(subject, attempt);
    if (confirmed)
        subject->begun--;
    else
        schedule_count_trial(shift->run, subject, &result, clock_now() - began);
    retry_conclude(subject, &work->candidate, confirmed);
    untuned_admit(subject);
    trial_result_free(&result);
    return true;
}

static bool run_comparison(Shift *shift, const Work *work, Error *error)
{
    Subject *subject = work->subject;
    subject->comparing = true;
    TrialResult result;
    bool finished = try_candidate(shift, work, &result, &(bool){false}, error);
    subject->comparing = false;
    subject->may_lack_untuned = true;
    if (!finished)
        return error->code == ERROR_INTERRUPTED;
    untuned_add_comparison(subject, attempt_of(shift->run, &work->candidate, &result));
    trial_result_free(&result);
    return true;
}

static bool hold_contest(Shift *shift, Work *work, Error *error)
{
    Contest *contest = &work->contest;
    work->subject->in_contest = true;
    pthread_mutex_unlock(&shift->run->mutex);
    pthread_rwlock_rdlock(&shift->run->device_use);
    bool finished = contest_run(contest, &shift->rig, error);
    pthread_rwlock_unlock(&shift->run->device_use);
    // A candidate that passed its trial and fails now must not win a later run either.
    for (size_t i = 0; i < contest->count; i++)
        if (contest->contestants[i].failed)
            write_down(shift, &contest->contestants[i].candidate, &contest->contestants[i].failure,
                       false);
    pthread_mutex_lock(&shift->run->mutex);
    work->subject->in_contest = false;
    standings_settle(work->subject, contest);
    contest_free(contest);
    return finished || error->code == ERROR_INTERRUPTED;
}

static bool do_work(Shift *shift, Work *work, Error *error)
{
    Hand *hand = shift->hand;
    eventfd_t earlier_abort;
    eventfd_read(hand->abort_descriptor, &earlier_abort);
    hand->previous = hand->subject = work->subject;
    shift->rig.problem = work->subject->reference;
    bool ok = work->kind == WORK_REFERENCE    ? compute_reference(shift, work->subject)
              : work->kind == WORK_TRIAL      ? run_trial(shift, work, error)
              : work->kind == WORK_COMPARISON ? run_comparison(shift, work, error)
                                              : hold_contest(shift, work, error);
    hand->subject = NULL;
    return ok;
}

// The run goes on while its site has another hand.
static void lose_device(Run *run, const Hand *hand, Error *error)
{
    error_prefix(error, "lost %s", hand->device->name);
    for (const Hand *other = run->hands; other < run->hands + run->hand_count; other++) {
        if (other != hand && other->site == hand->site && other->active) {
            task_note(run->task, "%s; the other workers go on", error->message);
            return;
        }
    }
    run_fail(run, error);
}

static bool may_work(Run *run)
{
    while (run->paused_since > 0 && !run->stopping)
        pthread_cond_wait(&run->changed, &run->mutex);
    return !run->stopping && !task_cancelled(run->task) && run_seconds_left(run) > 0;
}

void *shift_work(void *argument)
{
    Hand *hand = argument;
    Run *run = hand->run;
    lock_set_watcher(task_lock_watcher(run->task));
    Shift shift = {hand, run,
                   .rig = {.worker = worker_new(hand->device, run->hand_count),
                           .timeout_seconds = run->request->timeout_seconds,
                           .wait = {run->task, hand->abort_descriptor}}};
    pthread_mutex_lock(&run->mutex);
    while (may_work(run)) {
        Work work = schedule_next(run, hand);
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
        } else if (do_work(&shift, &work, &error)) {
            run_signal(run);
        } else {
            lose_device(run, hand, &error);
            break;
        }
    }
    hand->active = false;
    run_signal(run);
    pthread_mutex_unlock(&run->mutex);
    worker_free(shift.rig.worker);
    return NULL;
}
