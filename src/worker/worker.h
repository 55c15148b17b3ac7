// Kernels run in worker processes, so that a driver that hangs or crashes costs one trial.
//
// A Worker serves one thread at a time. Its process starts on first use, starts again after a
// failure, and never outlives the program. worker/pool.h runs several at once.
#pragma once

#include "device/device.h"
#include "worker/device_lock.h"
#include "worker/message.h"
#include "worker/wait.h"

typedef struct Worker Worker;

// The device must outlive it. `pool_size` workers share the device's memory.
Worker *worker_new(const Device *device, size_t pool_size);
void worker_free(Worker *worker);
const Device *worker_device(const Worker *worker);

// Sends the request, and frees it. Unless it is answered, the process is gone and `error` says why.
// An answer must be freed, and has an `error` member when the handler failed. The deadline leaves
// out the process's start, and the time that it is suspended for another's timing.
CallStatus worker_call(Worker *worker, Message *request, double seconds, const Wait *wait,
                       Message *answer, Error *error);
// The same, with the device to itself: no other worker, of this process or another, is in such a
// call. On a CPU device this process's other workers are suspended meanwhile.
CallStatus worker_call_alone(Worker *worker, Message *request, double seconds, const Wait *wait,
                             Message *answer, Error *error);
// Takes the lock that such a call holds, for work that another process does on the device.
DeviceLock *worker_lock_device(Worker *worker, const Wait *wait, Error *error);
// Moves what the driver has printed so far to the end of `log`.
void worker_take_output(Worker *worker, Text *log);
// Call it before a series of requests, so that a process killed while idle isn't blamed on them.
void worker_discard_dead_process(Worker *worker);
// Lets the process close its driver and end, which frees its memory.
void worker_end_process(Worker *worker);
// Kills a process whose memory or context can't be trusted any more.
void worker_discard_process(Worker *worker);
