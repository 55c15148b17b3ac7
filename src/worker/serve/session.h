// A worker's hold on its device, and what it keeps between requests.
#pragma once

#include "device/query.h"
#include "worker/message.h"
#include "worker/serve/clock_check.h"

typedef struct {
    Device *device;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue; // in order, with profiling
    size_t memory_budget;   // for the buffers that it keeps
    ClockCheck clock;
    bool aborted; // a command ended abnormally

    struct Programs *programs;
    struct Buffers *buffers;
    struct SpinKernel *spin_kernel;
    struct LoadedTrial *trial;
    struct ServedGraph *graph;
} Session;

// Serves one kind of request. The answer starts empty; after a failure it gets the error's message.
typedef bool Handler(Session *session, const Message *request, Message *answer, Error *error);

Handler session_list_devices, session_open;
// Waits for everything queued. `last`, unless it is NULL, is the last launch's event: clFinish
// succeeds even when a command ended abnormally, which only its event tells.
bool session_finish(Session *session, cl_event last, Error *error);
// Fails for an event's negative status.
bool session_check_state(Session *session, cl_int state, Error *error);
// Queues it, and may not wait.
cl_int session_fill(Session *session, cl_mem memory, size_t offset, size_t bytes, uint8_t byte);
// False after a fault, from which a context never recovers.
bool session_is_healthy(Session *session);
void session_close(Session *session);
