// The core expects the C locale, the default floating-point modes, a large stack and no signals. A
// foreign program promises none of them, so a call's work runs on a task while the caller serves
// it.
#include "api/internal.h"

#include "base/clock.h"
#include "context/cache/caches.h"

#include <fenv.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>

enum { REPORT_MILLISECONDS = 100 };

static _Thread_local Error latest_error;

typedef struct {
    const ApiCall *call;
    locale_t callers_locale;
    bool ok;
    Error error;
} RunningCall;

const char *tunescope_version(void)
{
    return TUNESCOPE_VERSION;
}

const char *tunescope_error(void)
{
    return latest_error.message;
}

tunescope_status api_fail(const Error *error)
{
    static const tunescope_status statuses[] = {
        [ERROR_USAGE] = TUNESCOPE_ERROR_USAGE,
        [ERROR_INPUT] = TUNESCOPE_ERROR_INPUT,
        [ERROR_IO] = TUNESCOPE_ERROR_IO,
        [ERROR_DEVICE] = TUNESCOPE_ERROR_DEVICE,
        [ERROR_INTERRUPTED] = TUNESCOPE_ERROR_CANCELLED,
    };
    latest_error = *error;
    return statuses[error->code];
}

tunescope_status api_fail_null(const char *function)
{
    Error error;
    error_set(&error, ERROR_USAGE, "%s was given NULL", function);
    return api_fail(&error);
}

// For "C", the C library returns an object that it already has, so there is nothing to free.
static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static void run_work(Task *task, void *context)
{
    RunningCall *running = context;
    const ApiCall *call = running->call;
    fesetenv(FE_DFL_ENV);
    // Another process may have tuned meanwhile.
    open_caches_refresh(call->context->core);
    running->ok = call->work(call->state, task, &running->error);
}

// No handler of the caller's runs on our threads, and a SIGPIPE or a SIGXFSZ that they cause is
// dropped when they end. A fault's signal stays open: drivers handle some, and blocking one kills.
static Task *start_without_signals(RunningCall *running)
{
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    Task *task = task_try_start(run_work, running, &running->error);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return task;
}

// Returns whether to go on.
static bool report(const RunningCall *running, Progress progress)
{
    const tunescope_context *context = running->call->context;
    if (!running->call->reports || !context->callback)
        return true;
    tunescope_progress shown = {progress.label, progress.fraction, progress.seconds_left};
    locale_t ours = uselocale(running->callers_locale);
    bool goes_on = context->callback(&shown, context->user_data) == 0;
    uselocale(ours);
    return goes_on;
}

static void run_call(RunningCall *running)
{
    if (!report(running, (Progress){.fraction = -1, .seconds_left = -1})) {
        error_set(&running->error, ERROR_INTERRUPTED, "interrupted");
        return;
    }
    Task *task = start_without_signals(running);
    if (!task)
        return;
    double reported = clock_now();
    while (!task_serve(task, &running->call->context->notes)) {
        if (!task_cancelled(task) && clock_now() - reported >= REPORT_MILLISECONDS * 1e-3) {
            if (!report(running, task_progress(task)))
                task_cancel(task);
            reported = clock_now();
        }
        poll(&(struct pollfd){task_descriptor(task), POLLIN, 0}, 1, REPORT_MILLISECONDS / 4);
    }
    task_free(task);
}

tunescope_status api_call(const ApiCall *call)
{
    tunescope_context *context = call->context;
    RunningCall running = {call};
    if (atomic_exchange(&context->busy, true)) {
        error_set(&running.error, ERROR_USAGE, "the context is in another call");
        return api_fail(&running.error);
    }
    // The callback may free the context, and pthread_cancel would leave the task without an owner.
    context->references++;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    running.callers_locale = uselocale(c_locale());
    strings_free(&context->notes);
    run_call(&running);
    uselocale(running.callers_locale);
    context->busy = false;
    tunescope_context_free(context);
    pthread_setcancelstate(cancel_state, NULL);
    return running.ok ? TUNESCOPE_OK : api_fail(&running.error);
}
