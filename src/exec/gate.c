#include "exec/gate.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/file.h>
#include <sys/queue.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS = 1000000000, CHECK_NANOSECONDS = 20000000, RETRY_MICROSECONDS = 1000 };
enum { TRIES_BEFORE_NOTE = 5000 };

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
    for (int tries = 1; flock(gate->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         tries++) {
        if (tries == TRIES_BEFORE_NOTE)
            task_note(wait->task, "Waiting for the device: another tunescope is timing on it, or "
                                  "was suspended while it did.");
        if (!wait_continue(wait, error))
            return false;
        usleep(RETRY_MICROSECONDS);
    }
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
