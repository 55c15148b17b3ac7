// A worker's hold on its device, and what it keeps between requests.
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
    struct LoadedTrial *trial;
    struct Executor *executor;
    cl_command_queue plain_queue; // for inferences: profiling makes every launch dearer
} Session;

// Serves one kind of request. The answer starts empty; after a failure it gets the error's message.
typedef bool Handler(Session *session, const Message *request, Message *answer, Error *error);

Handler session_list_devices, session_open;
// False after a fault, from which a context never recovers.
bool session_is_healthy(Session *session);
void session_close(Session *session);
