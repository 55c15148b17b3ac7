#include "worker/serve/session.h"

#include "worker/protocol.h"
#include "worker/serve/buffer.h"
#include "worker/serve/loaded_trial.h"
#include "worker/serve/program.h"
#include "worker/serve/served_graph.h"
#include "worker/serve/spin_kernel.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

// One percent of a batch of launches.
#define COARSEST_CLOCK_US 10.0

// The loader drops a driver without a word, so ask the dynamic linker for the cause. Khronos'
// loader binds every symbol at once.
static void explain_silence(const char *library, DriverProblems *problems)
{
    if (dlopen(library, RTLD_NOW))
        driver_problems_add(problems, DRIVER_NO_DEVICE, "it loads, but offers no OpenCL platform");
    else
        driver_problems_add(problems, DRIVER_BAD_LIBRARY, "it can't be loaded: %s", dlerror());
}

bool session_list_devices(Session *session, const Message *request, Message *answer, Error *error)
{
    (void)session;
    DeviceList devices = {0};
    DriverProblems problems = {0};
    if (opencl_load(error))
        query_devices(&devices, &problems);
    else
        driver_problems_add(&problems, DRIVER_NO_LOADER, "%s", error->message);
    const char *library = json_string(request->body, "library");
    if (*library && !devices.count && !problems.count)
        explain_silence(library, &problems);
    wire_add_devices(&devices, &problems, answer->body);
    device_list_free(&devices);
    driver_problems_free(&problems);
    return true;
}

static bool find_device(Session *session, const cJSON *request, Error *error)
{
    int device_index = (int)json_integer(request, "device_index");
    session->id = query_device_at((int)json_integer(request, "platform_index"), device_index);
    if (session->id) {
        session->device = query_description(session->id);
        session->device->device_index = device_index;
    }
    return (session->id && strcmp(session->device->name, json_string(request, "name")) == 0) ||
           error_set(error, ERROR_DEVICE, "its driver no longer lists it");
}

// Only here does a driver put a fault into words. A worker's output is its trial's log.
static void CL_CALLBACK log_complaint(const char *complaint, const void *details, size_t size,
                                      void *context)
{
    (void)details, (void)size, (void)context;
    fprintf(stderr, "%s\n", complaint);
}

static bool create_queue(Session *session, Error *error)
{
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)query_platform(session->id), 0};
    cl_int status;
    session->context = cl.CreateContext(properties, 1, &session->id, log_complaint, NULL, &status);
    if (!opencl_check(status, error,
                      "can't create a context (a device that serves one process at a time needs "
                      "TUNESCOPE_WORKERS=1)"))
        return false;
    session->queue =
        cl.CreateCommandQueue(session->context, session->id, CL_QUEUE_PROFILING_ENABLE, &status);
    return opencl_check(status, error, "can't create a queue");
}

bool session_open(Session *session, const Message *request, Message *answer, Error *error)
{
    if (!opencl_load(error) || !find_device(session, request->body, error) ||
        !create_queue(session, error)) {
        session_close(session);
        return false;
    }
    session->memory_budget = (size_t)json_integer(request->body, "memory_budget");
    session->clock.broken = query_clock_step_us(session->id) > COARSEST_CLOCK_US;
    // Both ends must choose the same way of launching and timing.
    session->device->type = json_bool(request->body, "cpu") ? DEVICE_CPU : DEVICE_OTHER;
    json_add_owned(answer->body, "hardware", query_hardware_name(session->id, session->device));
    return true;
}

bool session_check_state(Session *session, cl_int state, Error *error)
{
    session->aborted |= state < CL_COMPLETE;
    return state >= CL_COMPLETE || opencl_check(state, error, "the kernel didn't complete");
}

bool session_finish(Session *session, cl_event last, Error *error)
{
    if (!opencl_check(cl.Finish(session->queue), error, "the kernel didn't complete"))
        return false;
    cl_int state = CL_COMPLETE;
    if (last)
        cl.GetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    // After a clFlush, the clFinish of Rusticl 22.3 returns at once.
    if (state > CL_COMPLETE) {
        cl.WaitForEvents(1, &last);
        cl.GetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    }
    return session_check_state(session, state, error);
}

cl_int session_fill(Session *session, cl_mem memory, size_t offset, size_t bytes, uint8_t byte)
{
    // clEnqueueFillBuffer came with 1.2, and Oclgrind takes what it wrote for uninitialised.
    if (device_opencl_version(session->device) < 12 || device_is_simulated(session->device)) {
        void *content = memset(xmalloc(bytes), byte, bytes);
        cl_int status = cl.EnqueueWriteBuffer(session->queue, memory, CL_TRUE, offset, bytes,
                                              content, 0, NULL, NULL);
        free(content);
        return status;
    }
    // A wider pattern is faster.
    uint8_t pattern[] = {byte, byte, byte, byte};
    size_t width = (offset | bytes) % sizeof pattern ? 1 : sizeof pattern;
    return cl.EnqueueFillBuffer(session->queue, memory, pattern, width, offset, bytes, 0, NULL,
                                NULL);
}

bool session_is_healthy(Session *session)
{
    if (session->aborted)
        return false;
    cl_int word = 0;
    cl_mem memory = cl.CreateBuffer(session->context, CL_MEM_READ_WRITE, sizeof word, NULL, NULL);
    if (!memory)
        return false;
    bool ok = cl.EnqueueWriteBuffer(session->queue, memory, CL_TRUE, 0, sizeof word, &word, 0, NULL,
                                    NULL) == CL_SUCCESS &&
              cl.Finish(session->queue) == CL_SUCCESS;
    cl.ReleaseMemObject(memory);
    return ok;
}

void session_close(Session *session)
{
    loaded_trial_free(session);
    served_graph_free(session);
    spin_kernel_free(session);
    buffers_free(session);
    programs_free(session);
    if (session->queue)
        cl.ReleaseCommandQueue(session->queue);
    if (session->context)
        cl.ReleaseContext(session->context);
    device_free(session->device);
    *session = (Session){0};
}
