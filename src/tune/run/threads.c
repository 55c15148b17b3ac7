#include "tune/run/threads.h"

#include "base/number.h"
#include "base/parallel.h"
#include "tune/run/thread_work.h"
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
static int64_t hands_per_device(const TuneRequest *request, const Device *device)
{
    int64_t devices = 0;
    vector_each (site, &request->sites)
        devices += (int64_t)site->devices.count;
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
static void start_hand(Hand *hand)
{
    hand->abort_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (hand->abort_descriptor >= 0)
        errno = pthread_create(&hand->thread, NULL, shift_work, hand);
    hand->started = hand->active = hand->abort_descriptor >= 0 && errno == 0;
    if (hand->started)
        return;
    Error error;
    error_errno(&error, "can't start %zu workers", hand->run->hand_count);
    run_fail(hand->run, &error);
}

void crew_start(Run *run)
{
    VECTOR(Hand) hands = {0};
    vector_each (site, &run->request->sites)
        vector_each (device, &site->devices)
            for (int64_t i = hands_per_device(run->request, *device); i > 0; i--)
                vector_push(&hands, (Hand){run, site, *device});
    run->hands = hands.items;
    run->hand_count = hands.count;
    pthread_mutex_lock(&run->mutex);
    vector_each (hand, &hands) {
        run->closing_seconds += hand->device->type == DEVICE_GPU ? CONTEXT_CLOSING_SECONDS : 0;
        start_hand(hand);
    }
    pthread_mutex_unlock(&run->mutex);
}

void crew_abort(Run *run, const Subject *subject)
{
    for (size_t i = 0; i < run->hand_count; i++)
        if (!subject || run->hands[i].subject == subject)
            eventfd_write(run->hands[i].abort_descriptor, 1);
    pthread_cond_broadcast(&run->changed);
}

bool crew_is_active(const Run *run)
{
    for (size_t i = 0; i < run->hand_count; i++)
        if (run->hands[i].active)
            return true;
    return false;
}

void crew_join(Run *run)
{
    for (size_t i = 0; i < run->hand_count; i++) {
        if (run->hands[i].started)
            pthread_join(run->hands[i].thread, NULL);
        close(run->hands[i].abort_descriptor);
    }
    free(run->hands);
    run->hands = NULL;
}
