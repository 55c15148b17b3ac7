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

struct Gate {
    char *hardware;
    int lock; // -1 without one
    TAILQ_ENTRY(Gate) link;
};

static pthread_mutex_t queue_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queue_moved = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, Gate) queue = TAILQ_HEAD_INITIALIZER(queue); // in order of arrival

static bool is_first(const Gate *gate)
{
    const Gate *first = TAILQ_FIRST(&queue);
    while (strcmp(first->hardware, gate->hardware) != 0)
        first = TAILQ_NEXT(first, link);
    return first == gate;
}

static bool await_turn(Gate *gate, const Wait *wait, Error *error)
{
    bool ok;
    pthread_mutex_lock(&queue_mutex);
    TAILQ_INSERT_TAIL(&queue, gate, link);
    while ((ok = wait_continue(wait, error)) && !is_first(gate)) {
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
    Error ignored;
    char *folder = file_data_path("locks");
    char *path = xasprintf("%s/%s-%s", folder, host.nodename, hardware);
    int lock =
        file_make_folders(folder, &ignored) ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
    free(path);
    free(folder);
    return lock;
}

// Where no lock can be had, as in a read-only home, kernels must still run.
static bool await_lock(Gate *gate, const Wait *wait, Error *error)
{
    gate->lock = open_lock(gate->hardware);
    LockWait waiting = {"the device", USUAL_HOLD_SECONDS, MOST_HOLD_SECONDS,
                        task_lock_watcher(wait->task)};
    struct stat seen = {0}, now;
    while (flock(gate->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        // Each holder touches the file, so that the deadline is for one that never lets go.
        if (fstat(gate->lock, &now) == 0 &&
            memcmp(&now.st_mtim, &seen.st_mtim, sizeof now.st_mtim) != 0) {
            waiting.started = 0;
            seen = now;
        }
        if (!wait_continue(wait, error) || !lock_wait(&waiting, error))
            return false;
    }
    futimens(gate->lock, NULL);
    return true;
}

Gate *gate_enter(const char *hardware, bool among_processes, const Wait *wait, Error *error)
{
    Gate *gate = xmalloc(sizeof *gate);
    *gate = (Gate){.hardware = xstrdup(hardware), .lock = -1};
    if (await_turn(gate, wait, error) && (!among_processes || await_lock(gate, wait, error)))
        return gate;
    gate_leave(gate);
    return NULL;
}

void gate_leave(Gate *gate)
{
    if (gate->lock >= 0) {
        // A worker that is just starting may still hold a copy of the descriptor.
        flock(gate->lock, LOCK_UN);
        close(gate->lock);
    }
    pthread_mutex_lock(&queue_mutex);
    TAILQ_REMOVE(&queue, gate, link);
    pthread_cond_broadcast(&queue_moved);
    pthread_mutex_unlock(&queue_mutex);
    free(gate->hardware);
    free(gate);
}
