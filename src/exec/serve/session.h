// A worker's hold on its device, and what it keeps between requests.
#pragma once

#include "device/opencl.h"
#include "exec/message.h"

typedef struct {
    Device *device;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue; // in order, with profiling
    size_t memory_budget;   // for the buffers that it keeps

    struct Programs *programs;
    struct Buffers *buffers;
    struct Blocker *blocker;
    struct LoadedTrial *trial;
    struct ServedGraph *graph;
} Session;

// Serves one kind of request. The answer starts empty; after a failure it gets the error's message.
typedef bool Handler(Session *session, const Message *request, Message *answer, Error *error);

Handler session_list_devices, session_open;
// Waits for everything queued.
bool session_finish(Session *session, Error *error);
// False after a fault, from which a context never recovers.
bool session_is_healthy(Session *session);
void session_close(Session *session);
