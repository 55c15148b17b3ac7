#include "tune/run/threads.h"

#include "base/number.h"
#include "base/parallel.h"
#include "tune/run/batch.h"
#include "worker/pool.h"

#include <errno.h>
#include <math.h>
#include <sys/eventfd.h>
#include <unistd.h>

// A GPU's driver opens and closes contexts one at a time, so a short run does better with fewer.
#define CONTEXT_CLOSING_SECONDS 0.06
#define BUDGET_SECONDS_PER_CONTEXT 0.6
// So many more than the cores, which then stay busy while some workers are on the device.
#define SPARE_WORKER_SHARE 0.125

// Compiling takes the host's cores, so the devices share one pool.
static int64_t threads_per_device(const TuneRequest *request, const Device *device)
{
    int64_t devices = 0;
    vector_each (group, &request->groups)
        devices += (int64_t)group->devices.count;
    double pool = (double)worker_pool_size(device);
    if (device->type == DEVICE_GPU) {
        if (pool == (double)parallel_cores())
            pool += pool * SPARE_WORKER_SHARE;
        if (request->budget_seconds > 0)
            pool = fmin(pool, request->budget_seconds / BUDGET_SECONDS_PER_CONTEXT);
    }
    return max_i64((request->workers ? request->workers : (int64_t)pool) / devices, 1);
}

// With the mutex held. The system may be short of threads or descriptors, with many --workers.
static void start_thread(TuneThread *thread)
{
    thread->abort_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (thread->abort_descriptor >= 0)
        errno = pthread_create(&thread->id, NULL, thread_work, thread);
    thread->started = thread->active = thread->abort_descriptor >= 0 && errno == 0;
    if (thread->started)
        return;
    Error error;
    error_errno(&error, "can't start %zu workers", thread->run->thread_count);
    run_fail(thread->run, &error);
}

void threads_start(TuneRun *run)
{
    VECTOR(TuneThread) threads = {0};
    vector_each (group, &run->request->groups)
        vector_each (device, &group->devices)
            for (int64_t i = threads_per_device(run->request, *device); i > 0; i--)
                vector_push(&threads, (TuneThread){run, group, *device});
    run->threads = threads.items;
    run->thread_count = threads.count;
    pthread_mutex_lock(&run->mutex);
    vector_each (thread, &threads) {
        run->closing_seconds += thread->device->type == DEVICE_GPU ? CONTEXT_CLOSING_SECONDS : 0;
        start_thread(thread);
    }
    pthread_mutex_unlock(&run->mutex);
}

void threads_abort(TuneRun *run, const TuneItem *item)
{
    for (size_t i = 0; i < run->thread_count; i++)
        if (!item || run->threads[i].item == item)
            eventfd_write(run->threads[i].abort_descriptor, 1);
    pthread_cond_broadcast(&run->changed);
}

bool threads_is_active(const TuneRun *run)
{
    for (size_t i = 0; i < run->thread_count; i++)
        if (run->threads[i].active)
            return true;
    return false;
}

void threads_join(TuneRun *run)
{
    for (size_t i = 0; i < run->thread_count; i++) {
        if (run->threads[i].started)
            pthread_join(run->threads[i].id, NULL);
        close(run->threads[i].abort_descriptor);
    }
    free(run->threads);
    run->threads = NULL;
}
