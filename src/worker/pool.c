#include "worker/pool.h"

#include "base/file.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

// A context costs a driver hundreds of megabytes, on the host and on a GPU.
#define BYTES_PER_WORKER ((int64_t)(1024 * MEBIBYTE))

enum { MOST_WORKERS = 32 };

typedef struct {
    PoolThread thread;
    WorkerPool *pool;
    pthread_t id;
} PoolMember;

struct WorkerPool {
    VECTOR(PoolMember) members;
    size_t running;        // the first so many have a thread to join
    pthread_mutex_t start; // held until all threads exist
    PoolWork *work;        // NULL when one of them couldn't start
    void *context;
};

static bool read_most_workers(int64_t *most, Error *error)
{
    const char *limit = getenv("TUNESCOPE_WORKERS");
    *most = MOST_WORKERS;
    return !limit || !*limit || number_parse_integer(limit, 1, INT32_MAX, most, error) ||
           error_prefix(error, "TUNESCOPE_WORKERS");
}

bool worker_check_environment(Error *error)
{
    return read_most_workers(&(int64_t){0}, error);
}

size_t worker_pool_size(const Device *device)
{
    int64_t bytes = (int64_t)host_memory_bytes();
    if (device->type != DEVICE_CPU && !device_is_simulated(device))
        bytes = min_i64(bytes, device->global_memory_bytes / 2);
    int64_t most;
    read_most_workers(&most, IGNORE_ERROR);
    int64_t cores = min_i64((int64_t)parallel_cores(), most);
    return (size_t)max_i64(1, min_i64(cores, bytes / BYTES_PER_WORKER));
}

WorkerPool *worker_pool_new(const Device *const *devices, size_t count, Task *task)
{
    WorkerPool *pool = xmalloc(sizeof *pool);
    *pool = (WorkerPool){.start = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < count; i++)
        vector_push(&pool->members, (PoolMember){{i, worker_new(devices[i], count), {task}}, pool});
    return pool;
}

WorkerPool *worker_pool_on(const Device *device, size_t most, Task *task)
{
    size_t room = worker_pool_size(device);
    SCOPED VECTOR(const Device *) devices = {0};
    do
        vector_push(&devices, device);
    while (devices.count < room && devices.count < most);
    return worker_pool_new(devices.items, devices.count, task);
}

static void free_member(size_t index, void *members)
{
    const PoolThread *thread = &((PoolMember *)members)[index].thread;
    worker_free(thread->worker);
    if (thread->wait.abort_descriptor)
        close(thread->wait.abort_descriptor);
}

void worker_pool_free(WorkerPool *pool)
{
    if (!pool)
        return;
    worker_pool_join(pool);
    // A driver may take a while to close.
    parallel_for(pool->members.count, free_member, pool->members.items);
    vector_free(&pool->members);
    free(pool);
}

size_t worker_pool_count(const WorkerPool *pool)
{
    return pool->members.count;
}

const PoolThread *worker_pool_thread(const WorkerPool *pool, size_t index)
{
    return &pool->members.items[index].thread;
}

static void *run_member(void *argument)
{
    const PoolMember *member = argument;
    WorkerPool *pool = member->pool;
    pthread_mutex_lock(&pool->start);
    pthread_mutex_unlock(&pool->start);
    lock_set_watcher(task_lock_watcher(member->thread.wait.task));
    if (pool->work)
        pool->work(&member->thread, pool->context);
    return NULL;
}

// Sets errno when it fails.
static bool start_member(PoolMember *member)
{
    Wait *wait = &member->thread.wait;
    if (!wait->abort_descriptor) {
        int descriptor = descriptor_above_streams(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
        if (descriptor < 0)
            return false;
        wait->abort_descriptor = descriptor;
    }
    return thread_start(&member->id, run_member, member);
}

bool worker_pool_start(WorkerPool *pool, PoolWork *work, void *context, Error *error)
{
    size_t count = pool->members.count;
    pthread_mutex_lock(&pool->start);
    while (pool->running < count && start_member(&pool->members.items[pool->running]))
        pool->running++;
    bool ok = pool->running == count || error_errno(error, "can't start %zu workers", count);
    pool->work = ok ? work : NULL;
    pool->context = context;
    pthread_mutex_unlock(&pool->start);
    if (!ok)
        worker_pool_join(pool);
    return ok;
}

void worker_pool_join(WorkerPool *pool)
{
    while (pool->running)
        pthread_join(pool->members.items[--pool->running].id, NULL);
}

typedef struct {
    size_t count;
    PoolItemWork *work;
    void *context;
    Error *error;
    pthread_mutex_t mutex; // guards the error
    atomic_size_t next;
    atomic_bool failed;
} ItemQueue;

static void take_items(const PoolThread *thread, void *context)
{
    ItemQueue *queue = context;
    Error error;
    bool ok = true;
    for (size_t item; ok && !queue->failed && (item = queue->next++) < queue->count;)
        ok = wait_continue(&thread->wait, &error) &&
             queue->work(thread, item, queue->context, &error);
    pthread_mutex_lock(&queue->mutex);
    if (!ok && (!atomic_exchange(&queue->failed, true) || queue->error->code == ERROR_INTERRUPTED))
        *queue->error = error;
    pthread_mutex_unlock(&queue->mutex);
}

bool worker_pool_for_each(WorkerPool *pool, size_t count, PoolItemWork *work, void *context,
                          Error *error)
{
    ItemQueue queue = {count, work, context, error, PTHREAD_MUTEX_INITIALIZER};
    bool started = worker_pool_start(pool, take_items, &queue, error);
    worker_pool_join(pool);
    return started && !queue.failed;
}

void pool_thread_abort(const PoolThread *thread)
{
    if (thread->wait.abort_descriptor)
        eventfd_write(thread->wait.abort_descriptor, 1);
}

void pool_thread_clear_abort(const PoolThread *thread)
{
    eventfd_read(thread->wait.abort_descriptor, &(eventfd_t){0});
}
