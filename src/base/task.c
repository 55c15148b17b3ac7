#include "base/task.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

typedef struct {
    void (*function)(void *context);
    void *context;
    bool done;
} Call;

struct Task {
    void (*work)(Task *task, void *context);
    void *context;
    pthread_t thread;
    int wake_descriptor, cancel_descriptor;
    atomic_bool cancelled;

    pthread_mutex_t mutex; // guards what follows
    pthread_cond_t served;
    Call *call;
    Progress progress;
    Strings notes;
    bool ended;
};

bool task_cancelled(const Task *task)
{
    return task && task->cancelled;
}

bool task_continue(const Task *task, Error *error)
{
    return !task_cancelled(task) || error_set(error, ERROR_INTERRUPTED, "interrupted");
}

int task_cancel_descriptor(const Task *task)
{
    return task ? task->cancel_descriptor : -1;
}

static void unlock_and_wake(Task *task)
{
    eventfd_write(task->wake_descriptor, 1);
    pthread_mutex_unlock(&task->mutex);
}

void task_report(Task *task, double fraction, double seconds_left, const char *format, ...)
{
    if (!task)
        return;
    Progress progress = {.fraction = fraction, .seconds_left = seconds_left};
    SCOPED Text label = {0};
    text_printf_arguments(&label, format);
    memcpy(progress.label, label.data,
           text_whole_characters(label.data, sizeof progress.label - 1));
    pthread_mutex_lock(&task->mutex);
    task->progress = progress;
    unlock_and_wake(task);
}

void task_note(Task *task, const char *format, ...)
{
    if (!task)
        return;
    Text note = {0};
    text_printf_arguments(&note, format);
    pthread_mutex_lock(&task->mutex);
    vector_push(&task->notes, text_take(&note));
    unlock_and_wake(task);
}

void task_call_owner(Task *task, void (*function)(void *context), void *context)
{
    if (!task) {
        function(context);
        return;
    }
    Call call = {function, context, false};
    pthread_mutex_lock(&task->mutex);
    while (task->call)
        pthread_cond_wait(&task->served, &task->mutex);
    task->call = &call;
    eventfd_write(task->wake_descriptor, 1);
    while (!call.done)
        pthread_cond_wait(&task->served, &task->mutex);
    task->call = NULL;
    pthread_cond_broadcast(&task->served);
    pthread_mutex_unlock(&task->mutex);
}

typedef struct {
    OwnerStep *step;
    void *context;
    Error *error;
    bool ok;
} OwnerRequest;

static void take_step(void *context)
{
    OwnerRequest *request = context;
    request->ok = request->step(request->context, request->error);
}

bool task_ask_owner(Task *task, OwnerStep *step, void *context, Error *error)
{
    OwnerRequest request = {step, context, error};
    task_call_owner(task, take_step, &request);
    return request.ok;
}

static void note_wait(void *task, const char *message)
{
    task_note(task, "%s", message);
}

static bool is_cancelled(void *task)
{
    return task_cancelled(task);
}

LockWatcher task_lock_watcher(Task *task)
{
    return (LockWatcher){note_wait, is_cancelled, task};
}

static void *run_work(void *argument)
{
    Task *task = argument;
    lock_set_watcher(task_lock_watcher(task));
    clock_watch_begin();
    task->work(task, task->context);
    clock_watch_end();
    pthread_mutex_lock(&task->mutex);
    task->ended = true;
    unlock_and_wake(task);
    return NULL;
}

Task *task_try_start(void (*work)(Task *task, void *context), void *context, Error *error)
{
    Task *task = xmalloc(sizeof *task);
    *task = (Task){
        .work = work,
        .context = context,
        .wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .cancel_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .served = PTHREAD_COND_INITIALIZER,
        .progress = {.fraction = -1, .seconds_left = -1},
    };
    if (task->wake_descriptor >= 0 && task->cancel_descriptor >= 0 &&
        thread_start(&task->thread, run_work, task))
        return task;
    error_errno(error, "can't start a thread");
    close(task->wake_descriptor);
    close(task->cancel_descriptor);
    free(task);
    return NULL;
}

Task *task_start(void (*work)(Task *task, void *context), void *context)
{
    Task *task = task_try_start(work, context, IGNORE_ERROR);
    if (!task)
        abort();
    return task;
}

int task_descriptor(const Task *task)
{
    return task->wake_descriptor;
}

bool task_serve(Task *task, Strings *notes)
{
    eventfd_read(task->wake_descriptor, &(eventfd_t){0});
    pthread_mutex_lock(&task->mutex);
    Call *call = task->call;
    if (call && !call->done) {
        pthread_mutex_unlock(&task->mutex);
        call->function(call->context);
        pthread_mutex_lock(&task->mutex);
        call->done = true;
        pthread_cond_broadcast(&task->served);
    }
    vector_each (note, &task->notes)
        vector_push(notes, *note);
    task->notes.count = 0;
    bool ended = task->ended;
    pthread_mutex_unlock(&task->mutex);
    return ended;
}

Progress task_progress(Task *task)
{
    pthread_mutex_lock(&task->mutex);
    Progress progress = task->progress;
    pthread_mutex_unlock(&task->mutex);
    return progress;
}

void task_cancel(Task *task)
{
    task->cancelled = true;
    eventfd_write(task->cancel_descriptor, 1);
}

void task_free(Task *task)
{
    pthread_join(task->thread, NULL);
    close(task->wake_descriptor);
    close(task->cancel_descriptor);
    strings_free(&task->notes);
    free(task);
}
