// Times launches, and knows when it is safe to wait for one. Nothing of ours runs on a driver's
// thread: events are looked at during the program's own calls.
#include "capture/layer/layer.h"

#include <time.h>

enum { MOST_WAIT_MICROSECONDS = 10000000 };

typedef struct WatchedEvent {
    struct WatchedEvent *next;
    cl_event event;
    LaunchCount *count;
    SavedLaunch *snapshot;
} WatchedEvent;

static _Atomic(WatchedEvent *) watched;
static atomic_long watched_count, collect_at = 64;
static atomic_long open_user_events, unfinished_snapshots;
static _Thread_local int callback_depth;

static bool has_ended(cl_event event)
{
    cl_int status = CL_COMPLETE;
    next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status <= CL_COMPLETE;
}

// The time limit is for what we can't see, such as a callback that wants a lock of this thread's.
bool events_wait(cl_command_queue queue, cl_event event)
{
    if (open_user_events > 0 || unfinished_snapshots > 0 || callback_depth)
        return false;
    next.clFlush(queue);
    for (long waited = 0, step = 50; !has_ended(event); waited += step) {
        if (waited > MOST_WAIT_MICROSECONDS || open_user_events > 0)
            return false;
        step = waited > 1000 ? 1000 : step;
        nanosleep(&(struct timespec){0, step * 1000}, NULL);
    }
    return true;
}

static void push(WatchedEvent *item)
{
    item->next = watched;
    while (!atomic_compare_exchange_weak(&watched, &item->next, item))
        continue;
}

static void count_time(cl_event event, LaunchCount *count)
{
    cl_ulong start = 0, end = 0;
    if (!next.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start,
                                      NULL) &&
        !next.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) &&
        end >= start) {
        count->nanoseconds += end - start;
        count->timed_launches++;
    }
    next.clReleaseEvent(event);
}

void events_collect(void)
{
    if (callback_depth)
        return;
    for (WatchedEvent *item = atomic_exchange(&watched, NULL), *rest; item; item = rest) {
        rest = item->next;
        if (!has_ended(item->event)) {
            push(item);
            continue;
        }
        if (item->snapshot) {
            saved_launch_finish(item->snapshot);
            unfinished_snapshots--;
        } else {
            count_time(item->event, item->count);
        }
        watched_count--;
        free(item);
    }
    collect_at = 2 * watched_count + 64;
}

void events_watch(cl_event event, LaunchCount *count, SavedLaunch *snapshot)
{
    WatchedEvent *item = malloc(sizeof *item);
    if (!item)
        return;
    *item = (WatchedEvent){NULL, event, count, snapshot};
    unfinished_snapshots += snapshot != NULL;
    push(item);
    if (++watched_count >= collect_at)
        events_collect();
}

static cl_int collect_after(cl_int status)
{
    events_collect();
    return status;
}

static cl_int finish(cl_command_queue queue)
{
    return collect_after(next.clFinish(queue));
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return collect_after(next.clWaitForEvents(count, events));
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t size, void *to, WAIT_LIST)
{
    cl_int status = next.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, to, wait_count,
                                             wait_list, event);
    return blocks ? collect_after(status) : status;
}

static cl_event create_user_event(cl_context context, cl_int *status)
{
    cl_event event = next.clCreateUserEvent(context, status);
    open_user_events += event != NULL;
    return event;
}

static cl_int set_user_event(cl_event event, cl_int state)
{
    cl_int status = next.clSetUserEventStatus(event, state);
    open_user_events -= status == CL_SUCCESS;
    return status;
}

typedef struct {
    void(CL_CALLBACK *notify)(cl_event, cl_int, void *);
    void *data;
} EventCallback;

static void CL_CALLBACK run_callback(cl_event event, cl_int state, void *data)
{
    EventCallback callback = *(EventCallback *)data;
    free(data);
    callback_depth++;
    callback.notify(event, state, callback.data);
    callback_depth--;
}

static cl_int set_callback(cl_event event, cl_int when,
                           void(CL_CALLBACK *notify)(cl_event, cl_int, void *), void *data)
{
    EventCallback *callback = notify ? malloc(sizeof *callback) : NULL;
    if (!callback)
        return next.clSetEventCallback(event, when, notify, data);
    *callback = (EventCallback){notify, data};
    cl_int status = next.clSetEventCallback(event, when, run_callback, callback);
    if (status != CL_SUCCESS)
        free(callback);
    return status;
}

void events_hook(cl_icd_dispatch *hooks)
{
    hooks->clFinish = finish;
    hooks->clWaitForEvents = wait_for_events;
    hooks->clEnqueueReadBuffer = read_buffer;
    hooks->clCreateUserEvent = create_user_event;
    hooks->clSetUserEventStatus = set_user_event;
    hooks->clSetEventCallback = set_callback;
}
