// Workers on one or more devices, with a thread for each. They compile side by side, and take turns
// on a device. A worker's process starts on first use and lasts until the pool is freed.
#pragma once

#include "worker/worker.h"

typedef struct WorkerPool WorkerPool;

typedef struct {
    size_t index; // in the order that the workers were added
    Worker *worker;
    Wait wait; // ends a call when the pool's task is cancelled or this thread is aborted
} PoolThread;

typedef void PoolWork(const PoolThread *thread, void *context);
typedef bool PoolItemWork(const PoolThread *thread, size_t item, void *context, Error *error);

// Refuses a TUNESCOPE_WORKERS that is no count.
bool worker_check_environment(Error *error);
// How many workers this machine and the device have room for: at most one for each core, and
// at most TUNESCOPE_WORKERS.
size_t worker_pool_size(const Device *device);

// One worker for each of `devices`, which may repeat and must outlive the pool.
WorkerPool *worker_pool_new(const Device *const *devices, size_t count, Task *task);
// With worker_pool_size workers, but no more than `most` and at least one.
WorkerPool *worker_pool_on(const Device *device, size_t most, Task *task);
// Joins the threads first.
void worker_pool_free(WorkerPool *pool);
size_t worker_pool_count(const WorkerPool *pool);
// The caller may use its worker while the pool's threads aren't running.
const PoolThread *worker_pool_thread(const WorkerPool *pool, size_t index);

// Calls `work` once on each worker's thread, and returns at once. When the system is short of
// threads or descriptors it fails, and `work` is called on none.
bool worker_pool_start(WorkerPool *pool, PoolWork *work, void *context, Error *error);
// Afterwards the pool can be started again.
void worker_pool_join(WorkerPool *pool);
// Gives each item below `count` to the next free thread, and waits. No item begins after a failure
// or a cancellation. The error is the first that isn't ERROR_INTERRUPTED, if there is one.
bool worker_pool_for_each(WorkerPool *pool, size_t count, PoolItemWork *work, void *context,
                          Error *error);

// From any thread, once the pool was started: the thread's calls fail with ERROR_INTERRUPTED, until
// it clears that.
void pool_thread_abort(const PoolThread *thread);
void pool_thread_clear_abort(const PoolThread *thread);
