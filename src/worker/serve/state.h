// The device that a worker has open, and what it keeps between requests.
#pragma once

#include "device/query.h"
#include "runtime/runtime.h"
#include "worker/message.h"
#include "worker/serve/clock_check.h"

typedef struct {
    Device *device;
    Runtime runtime;      // its queue has profiling
    size_t memory_budget; // for the buffers that it keeps
    ClockCheck clock;

    struct Buffers *buffers;
    struct SpinKernel *spin_kernel;
    struct ServedTrial *trial;
    struct Executor *executor;
    cl_command_queue plain_queue; // for inferences: profiling makes every launch dearer
} WorkerState;

// Serves one kind of request. The answer starts empty; after a failure it gets the error's message.
typedef bool RequestHandler(WorkerState *state, const Message *request, Message *answer,
                            Error *error);

RequestHandler state_list_devices, state_open_device;
// False after a fault, from which a context never recovers.
bool state_device_is_healthy(WorkerState *state);
void state_close_device(WorkerState *state);
