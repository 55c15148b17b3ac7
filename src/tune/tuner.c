#include "tune/tuner.h"

#include "base/clock.h"
#include "tune/bounded_call.h"
#include "tune/journal/in_flight.h"
#include "tune/run/schedule.h"
#include "tune/winner/winner.h"

#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define EXCHANGE_SECONDS 0.1
// An item's first trial may overrun the budget by this share, rather than leave it without a
// winner.
#define OVERRUN_SHARE 0.05

static bool has_time(const TuneRun *run)
{
    return run_seconds_left(run) > 0 && !task_cancelled(run->task);
}

// Whatever the budget doesn't reach stays unprepared, and is reported as such.
static void prepare_items(TuneRun *run)
{
    for (size_t i = 0; i < run->items.count && has_time(run); i++)
        item_prepare(run->items.items[i], run->request);
}

static void relate_items(TuneRun *run)
{
    if (run->request->only_stale)
        items_keep_stale(&run->items);
    vector_each (item, &run->items)
        if (item_is_open(*item) && has_time(run))
            item_find_similar(*item, &run->items);
}

static void open_journals(Task *task, void *context)
{
    TuneRun *run = context;
    Error *error = &run->error;
    bool ok = true;
    vector_each (group, &run->request->groups)
        ok = ok && in_flight_review(group->journal_path, task, error) &&
             resume_from_journal(&run->items, group, run->request, task, error) &&
             journal_prepare(group->journal_path, error);
    // A run that is cancelled or out of time starts no trial, and still reports.
    run->failed = !ok && error->code != ERROR_INTERRUPTED;
    run->stopping = !ok;
}

static bool may_overrun(const TuneRun *run)
{
    vector_each (item, &run->items)
        if ((*item)->pending > 0 && !best_of_item(*item))
            return run_seconds(run) + run->closing_seconds <
                   (1 + OVERRUN_SHARE) * run->budget_seconds;
    return false;
}

// Returns how long the run's own thread may sleep, or a negative time once the threads are done.
static double keep_time(TuneRun *run)
{
    pthread_mutex_lock(&run->mutex);
    schedule_watch_clock(run);
    double left = run_seconds_left(run);
    run->stopping |= (left == 0 && !may_overrun(run)) || task_cancelled(run->task);
    if (run->stopping)
        run_abort(run, NULL);
    double sleep = run->stopping ? EXCHANGE_SECONDS : fmax(fmin(left, EXCHANGE_SECONDS), 0.01);
    bool active = false;
    vector_each (thread, &run->threads)
        active |= thread->active;
    pthread_mutex_unlock(&run->mutex);
    return active ? sleep : -1;
}

static void supervise(TuneRun *run, TuneProgress *progress)
{
    double exchanged = clock_now();
    for (double sleep; (sleep = keep_time(run)) >= 0;) {
        struct pollfd wake = {.fd = run->wake_descriptor, .events = POLLIN};
        eventfd_t signals;
        if (poll(&wake, 1, (int)ceil(sleep * 1000)) > 0)
            eventfd_read(run->wake_descriptor, &signals);
        store_bests(run, false);
        if (clock_now() - exchanged >= EXCHANGE_SECONDS) {
            controls_exchange(run, progress);
            exchanged = clock_now();
        }
    }
}

// An item that the run leaves open without a winner was not reached.
static void close_items(TuneRun *run)
{
    vector_each (each, &run->items) {
        TuneItem *item = *each;
        if (item->state > ITEM_TUNING)
            continue;
        bool cut_short = run->stopped_by_user || task_cancelled(run->task);
        item->state = !best_of_item(item) ? ITEM_WAITING : cut_short ? ITEM_STOPPED : ITEM_DONE;
        item->changed = true;
        if (item->state == ITEM_WAITING && item->finished.count > 0 && !item_has_passed(item) &&
            !run->stopped_by_user && !task_cancelled(run->task))
            schedule_fail_item(item);
    }
    run->ended = true;
}

TuneProgress *tuner_new_progress(const TuneRequest *request)
{
    TuneProgress *progress = xmalloc(sizeof *progress);
    *progress = (TuneProgress){.budget_seconds = request->budget_seconds,
                               .seconds_left = -1,
                               .fraction = -1,
                               .noun = request->target->noun};
    // Which items are stale is known only once the run has read its files.
    SCOPED_WITH(items_free)
    TuneItems items = request->only_stale ? (TuneItems){0} : items_list(request);
    vector_each (item, &items)
        vector_push(&progress->items, item_progress_of(*item));
    return progress;
}

bool tuner_run(const TuneRequest *request, Task *task, TuneProgress *progress, TuneResult *result,
               Error *error)
{
    TuneRun run = {
        .request = request,
        .task = task,
        .items = items_list(request),
        .wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .device_use = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .budget_seconds = request->budget_seconds,
        .closing_seconds = request->reserved_seconds,
    };
    TuneProgress *own_progress = progress ? NULL : tuner_new_progress(request);
    progress = progress ? progress : own_progress;
    prepare_items(&run);
    bounded_call(open_journals, &run,
                 &(Wait){task, .deadline = clock_now() + run_seconds_left(&run)});
    if (!run.failed) {
        relate_items(&run);
        controls_exchange(&run, progress);
        threads_start(&run);
        supervise(&run, progress);
        threads_join(&run);
        store_bests(&run, true);
        if (request->keeps_comparisons)
            keep_comparisons(&run);
    }
    vector_each (group, &request->groups)
        in_flight_tidy(group->journal_path);
    close_items(&run);
    controls_exchange(&run, progress);
    if (run.failed)
        *error = run.error;
    else
        *result = run_result(&run);
    items_free(&run.items);
    vector_free(&run.threads);
    tune_progress_free(own_progress);
    close(run.wake_descriptor);
    return !run.failed;
}
