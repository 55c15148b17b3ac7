#include "worker/serve/session.h"

#include "worker/protocol.h"
#include "worker/serve/buffer.h"
#include "worker/serve/loaded_trial.h"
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
    session->runtime.id =
        query_device_at((int)json_integer(request, "platform_index"), device_index);
    if (session->runtime.id) {
        session->runtime.device = session->device = query_description(session->runtime.id);
        session->device->device_index = device_index;
    }
    return (session->runtime.id &&
            strcmp(session->device->name, json_string(request, "name")) == 0) ||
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
    cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)query_platform(session->runtime.id), 0};
    cl_int status;
    session->runtime.context =
        cl.CreateContext(properties, 1, &session->runtime.id, log_complaint, NULL, &status);
    if (!opencl_check(status, error,
                      "can't create a context (a device that serves one process at a time needs "
                      "TUNESCOPE_WORKERS=1)"))
        return false;
    session->runtime.queue = cl.CreateCommandQueue(session->runtime.context, session->runtime.id,
                                                   CL_QUEUE_PROFILING_ENABLE, &status);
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
    session->clock.broken = query_clock_step_us(session->runtime.id) > COARSEST_CLOCK_US;
    // Both ends must choose the same way of launching and timing.
    session->device->type = json_bool(request->body, "cpu") ? DEVICE_CPU : DEVICE_OTHER;
    json_add_owned(answer->body, "hardware",
                   query_hardware_name(session->runtime.id, session->device));
    return true;
}

bool session_is_healthy(Session *session)
{
    if (session->runtime.aborted)
        return false;
    cl_int word = 0;
    cl_mem memory =
        cl.CreateBuffer(session->runtime.context, CL_MEM_READ_WRITE, sizeof word, NULL, NULL);
    if (!memory)
        return false;
    bool ok = cl.EnqueueWriteBuffer(session->runtime.queue, memory, CL_TRUE, 0, sizeof word, &word,
                                    0, NULL, NULL) == CL_SUCCESS &&
              cl.Finish(session->runtime.queue) == CL_SUCCESS;
    cl.ReleaseMemObject(memory);
    return ok;
}

void session_close(Session *session)
{
    loaded_trial_free(session);
    served_graph_free(session);
    spin_kernel_free(session);
    buffers_free(session);
    runtime_close(&session->runtime);
    device_free(session->device);
    *session = (Session){0};
}
