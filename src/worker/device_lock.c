#include "worker/device_lock.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/file.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS = 1000000000, CHECK_NANOSECONDS = 20000000 };
enum { USUAL_HOLD_SECONDS = 2, MOST_HOLD_SECONDS = 120 };

struct DeviceLock {
    char *hardware;
    int lock; // -1 without one
    TAILQ_ENTRY(DeviceLock) link;
};

static pthread_mutex_t queue_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queue_moved = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, DeviceLock) queue = TAILQ_HEAD_INITIALIZER(queue); // in order of arrival

static bool is_first(const DeviceLock *device_lock)
{
    const DeviceLock *first = TAILQ_FIRST(&queue);
    while (strcmp(first->hardware, device_lock->hardware) != 0)
        first = TAILQ_NEXT(first, link);
    return first == device_lock;
}

static bool await_turn(DeviceLock *device_lock, const Wait *wait, Error *error)
{
    bool ok;
    pthread_mutex_lock(&queue_mutex);
    TAILQ_INSERT_TAIL(&queue, device_lock, link);
    while ((ok = wait_continue(wait, error)) && !is_first(device_lock)) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += (until.tv_nsec + CHECK_NANOSECONDS) / NANOSECONDS;
        until.tv_nsec = (until.tv_nsec + CHECK_NANOSECONDS) % NANOSECONDS;
        pthread_cond_clockwait(&queue_moved, &queue_mutex, CLOCK_MONOTONIC, &until);
    }
    pthread_mutex_unlock(&queue_mutex);
    return ok;
}

// The machines of a cluster may share the data folder, so the name has the host's in it.
static int open_lock(const char *hardware)
{
    struct utsname host = {0};
    uname(&host);
    SCOPED char *folder = file_data_path("locks");
    SCOPED char *path = xasprintf("%s/%s-%s", folder, host.nodename, hardware);
    int lock = file_make_folders(folder, IGNORE_ERROR)
                   ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)
                   : -1;
    return descriptor_above_streams(lock);
}

// Where no lock can be had, as in a read-only home, kernels must still run.
static bool await_lock(DeviceLock *device_lock, const Wait *wait, Error *error)
{
    device_lock->lock = open_lock(device_lock->hardware);
    LockWait waiting = {"the device", USUAL_HOLD_SECONDS, MOST_HOLD_SECONDS,
                        task_lock_watcher(wait->task)};
    struct stat seen = {0}, now;
    while (flock(device_lock->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        // Each holder touches the file, so that the deadline is for one that never lets go.
        if (fstat(device_lock->lock, &now) == 0 &&
            memcmp(&now.st_mtim, &seen.st_mtim, sizeof now.st_mtim) != 0) {
            waiting.started = 0;
            seen = now;
        }
        if (!wait_continue(wait, error) || !lock_wait(&waiting, error))
            return false;
    }
    futimens(device_lock->lock, NULL);
    return true;
}

DeviceLock *device_lock_enter(const char *hardware, bool among_processes, const Wait *wait,
                              Error *error)
{
    DeviceLock *device_lock = xmalloc(sizeof *device_lock);
    *device_lock = (DeviceLock){.hardware = xstrdup(hardware), .lock = -1};
    if (await_turn(device_lock, wait, error) &&
        (!among_processes || await_lock(device_lock, wait, error)))
        return device_lock;
    device_lock_leave(device_lock);
    return NULL;
}

void device_lock_leave(DeviceLock *device_lock)
{
    if (device_lock->lock >= 0) {
        // A worker that is just starting may still hold a copy of the descriptor.
        flock(device_lock->lock, LOCK_UN);
        close(device_lock->lock);
    }
    pthread_mutex_lock(&queue_mutex);
    TAILQ_REMOVE(&queue, device_lock, link);
    pthread_cond_broadcast(&queue_moved);
    pthread_mutex_unlock(&queue_mutex);
    free(device_lock->hardware);
    free(device_lock);
}
