#include "tune/tuner.h"

#include "base/clock.h"
#include "tune/journal/in_flight.h"
#include "tune/run/best.h"
#include "tune/run/controls.h"
#include "tune/run/deadline.h"
#include "tune/run/item_progress.h"
#include "tune/run/report.h"
#include "tune/run/resume.h"
#include "tune/run/schedule.h"
#include "tune/run/store_best.h"
#include "tune/run/threads.h"
#include "tune/targets/load_cached.h"

#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define EXCHANGE_SECONDS 0.1
// A layer's first trial may overrun the budget by this share, rather than leave it without a
// winner.
#define GRACE_SHARE 0.05

static bool has_time(const Run *run)
{
    return run_seconds_left(run) > 0 && !task_cancelled(run->task);
}

// Whatever the budget doesn't reach stays unprepared, and is reported as such.
static void prepare_subjects(Run *run)
{
    vector_each (subject, &run->subjects) {
        if (!has_time(run))
            return;
        subject_prepare(*subject, run->request);
        recall_records(*subject, run->request);
    }
}

static void introduce_subjects(Run *run)
{
    if (run->request->only_stale)
        subjects_keep_stale(&run->subjects);
    vector_each (subject, &run->subjects)
        if (subject_is_open(*subject) && has_time(run))
            subject_find_relatives(*subject, &run->subjects);
}

static void open_journals(Task *task, void *context)
{
    Run *run = context;
    Error *error = &run->error;
    bool ok = true;
    vector_each (site, &run->request->sites)
        ok = ok && underway_settle(site->journal_path, task, error) &&
             resume_from_journal(&run->subjects, site, run->request, task, error) &&
             journal_prepare(site->journal_path, error);
    // A run that is cancelled or out of time starts no trial, and still reports.
    run->failed = !ok && error->code != ERROR_INTERRUPTED;
    run->stopping = !ok;
}

static bool deserves_grace(const Run *run)
{
    vector_each (subject, &run->subjects)
        if ((*subject)->pending > 0 && !standings_leader(*subject))
            return run_seconds(run) + run->closing_seconds <
                   (1 + GRACE_SHARE) * run->budget_seconds;
    return false;
}

// Returns how long the run's own thread may sleep, or a negative time once the crew is done.
static double keep_time(Run *run)
{
    pthread_mutex_lock(&run->mutex);
    schedule_watch_clock(run);
    double left = run_seconds_left(run);
    run->stopping |= (left == 0 && !deserves_grace(run)) || task_cancelled(run->task);
    if (run->stopping)
        crew_abort(run, NULL);
    double sleep = run->stopping ? EXCHANGE_SECONDS : fmax(fmin(left, EXCHANGE_SECONDS), 0.01);
    bool active = crew_is_active(run);
    pthread_mutex_unlock(&run->mutex);
    return active ? sleep : -1;
}

static void supervise(Run *run, TuneProgress *board)
{
    double exchanged = clock_now();
    for (double sleep; (sleep = keep_time(run)) >= 0;) {
        struct pollfd wake = {.fd = run->wake_descriptor, .events = POLLIN};
        eventfd_t signals;
        if (poll(&wake, 1, (int)ceil(sleep * 1000)) > 0)
            eventfd_read(run->wake_descriptor, &signals);
        winners_store(run, false);
        if (clock_now() - exchanged >= EXCHANGE_SECONDS) {
            publish_exchange(run, board);
            exchanged = clock_now();
        }
    }
}

// A layer that the run leaves open is done if it has a winner, and else was not reached.
static void close_subjects(Run *run)
{
    vector_each (each, &run->subjects) {
        Subject *subject = *each;
        if (subject->state > ITEM_TUNING)
            continue;
        subject->state = standings_leader(subject) ? ITEM_DONE : ITEM_WAITING;
        subject->changed = true;
        if (subject->state == ITEM_WAITING && subject->attempts.count > 0 &&
            !subject_has_passed(subject) && !run->stopped_by_user && !task_cancelled(run->task))
            schedule_fail_subject(subject);
    }
    run->ended = true;
}

TuneProgress *tuner_new_board(const TuneRequest *request)
{
    TuneProgress *board = xmalloc(sizeof *board);
    *board = (TuneProgress){
        .budget_seconds = request->budget_seconds, .seconds_left = -1, .fraction = -1};
    // Which layers are stale is known only once the run has read its files.
    Subjects subjects = request->only_stale ? (Subjects){0} : subjects_list(request);
    vector_each (subject, &subjects)
        vector_push(&board->layers, portrait_of(*subject));
    subjects_free(&subjects);
    return board;
}

bool tuner_run(const TuneRequest *request, Task *task, TuneProgress *board, cJSON *report,
               Error *error)
{
    Run run = {
        .request = request,
        .task = task,
        .subjects = subjects_list(request),
        .wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .device_use = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .budget_seconds = request->budget_seconds,
    };
    prepare_subjects(&run);
    bounded_call(open_journals, &run, &(Wait){task}, run_seconds_left(&run));
    if (!run.failed) {
        introduce_subjects(&run);
        publish_exchange(&run, board);
        crew_start(&run);
        supervise(&run, board);
        crew_join(&run);
        winners_store(&run, true);
    }
    vector_each (site, &request->sites)
        underway_tidy(site->journal_path);
    close_subjects(&run);
    publish_exchange(&run, board);
    if (run.failed)
        *error = run.error;
    else
        report_run(&run, report);
    subjects_free(&run.subjects);
    close(run.wake_descriptor);
    return !run.failed;
}
