#include "worker/serve/state.h"

#include "worker/protocol.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

// One percent of a batch of launches.
#define COARSEST_CLOCK_US 10.0

// The loader drops a driver without a message, so ask the dynamic linker for the cause. Khronos'
// loader binds every symbol at once.
static void explain_missing_driver(const char *library, DriverProblems *problems)
{
    if (dlopen(library, RTLD_NOW))
        driver_problems_add(problems, DRIVER_NO_DEVICE, "it loads, but offers no OpenCL platform");
    else
        driver_problems_add(problems, DRIVER_BAD_LIBRARY, "it can't be loaded: %s", dlerror());
}

bool state_list_devices(WorkerState *state, const Message *request, Message *answer, Error *error)
{
    (void)state;
    SCOPED_WITH(device_list_free) DeviceList devices = {0};
    SCOPED_WITH(driver_problems_free) DriverProblems problems = {0};
    if (opencl_load(error))
        query_devices(&devices, &problems);
    else
        driver_problems_add(&problems, DRIVER_NO_LOADER, "%s", error->message);
    const char *library = json_string(request->body, "library");
    if (*library && !devices.count && !problems.count)
        explain_missing_driver(library, &problems);
    wire_add_devices(&devices, &problems, answer->body);
    return true;
}

static bool find_device(WorkerState *state, const cJSON *request, Error *error)
{
    int device_index = (int)json_integer(request, "device_index");
    state->runtime.id = query_device_at((int)json_integer(request, "platform_index"), device_index);
    if (state->runtime.id) {
        state->runtime.device = state->device = query_description(state->runtime.id);
        state->device->device_index = device_index;
    }
    return (state->runtime.id && strcmp(state->device->name, json_string(request, "name")) == 0) ||
           error_set(error, ERROR_DEVICE, "its driver no longer lists it");
}

// Only here does a driver describe a fault. A worker's output is its trial's log.
static void CL_CALLBACK log_message(const char *message, const void *details, size_t size,
                                    void *context)
{
    (void)details, (void)size, (void)context;
    fprintf(stderr, "%s\n", message);
}

static bool create_queue(WorkerState *state, Error *error)
{
    cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)query_platform(state->runtime.id), 0};
    cl_int status;
    state->runtime.context =
        cl.CreateContext(properties, 1, &state->runtime.id, log_message, NULL, &status);
    if (!opencl_check(status, error,
                      "can't create a context (a device that serves one process at a time needs "
                      "TUNESCOPE_WORKERS=1)"))
        return false;
    state->runtime.queue = cl.CreateCommandQueue(state->runtime.context, state->runtime.id,
                                                 CL_QUEUE_PROFILING_ENABLE, &status);
    return opencl_check(status, error, "can't create a queue");
}

bool state_open_device(WorkerState *state, const Message *request, Message *answer, Error *error)
{
    if (!opencl_load(error) || !find_device(state, request->body, error) ||
        !create_queue(state, error)) {
        state_close_device(state);
        return false;
    }
    state->memory_budget = (size_t)json_integer(request->body, "memory_budget");
    state->clock.broken = query_clock_step_us(state->runtime.id) > COARSEST_CLOCK_US;
    // Both ends must choose the same way of launching and timing.
    state->device->type = json_bool(request->body, "cpu") ? DEVICE_CPU : DEVICE_OTHER;
    json_add_owned(answer->body, "hardware", query_hardware_name(state->runtime.id, state->device));
    return true;
}

bool state_device_is_healthy(WorkerState *state)
{
    if (state->runtime.aborted)
        return false;
    cl_int word = 0;
    cl_mem memory =
        cl.CreateBuffer(state->runtime.context, CL_MEM_READ_WRITE, sizeof word, NULL, NULL);
    if (!memory)
        return false;
    bool ok = cl.EnqueueWriteBuffer(state->runtime.queue, memory, CL_TRUE, 0, sizeof word, &word, 0,
                                    NULL, NULL) == CL_SUCCESS &&
              cl.Finish(state->runtime.queue) == CL_SUCCESS;
    cl.ReleaseMemObject(memory);
    return ok;
}

void state_close_device(WorkerState *state)
{
    runtime_close(&state->runtime);
    device_free(state->device);
    *state = (WorkerState){0};
}
