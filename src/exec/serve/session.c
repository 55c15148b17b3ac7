#include "exec/serve/session.h"

#include "exec/serve/blocker.h"
#include "exec/serve/buffer.h"
#include "exec/serve/loaded_trial.h"
#include "exec/serve/program.h"
#include "exec/serve/served_graph.h"

#include <dlfcn.h>
#include <string.h>

// The loader drops a driver without a word, so ask the dynamic linker for the cause.
static void explain_silence(const char *library, Strings *problems)
{
    if (dlopen(library, RTLD_LAZY))
        strings_add(problems, "it loads, but offers no OpenCL platform");
    else
        strings_printf(problems, "it can't be loaded: %s", dlerror());
}

bool session_list_devices(Session *session, const Message *request, Message *answer, Error *error)
{
    (void)session, (void)error;
    DeviceList devices = {0};
    Strings problems = {0};
    opencl_list_devices(&devices, &problems);
    const char *library = json_string(request->body, "library");
    if (*library && !devices.count && !problems.count)
        explain_silence(library, &problems);
    json_add_strings(answer->body, "problems", &problems);
    cJSON *list = cJSON_AddArrayToObject(answer->body, "devices");
    vector_each (device, &devices) {
        cJSON *found = json_append_object(list), *profile = device_to_json(*device);
        json_add_owned(found, "profile", cJSON_PrintUnformatted(profile));
        json_add_integer(found, "platform_index", (*device)->platform_index);
        json_add_integer(found, "device_index", (*device)->device_index);
        cJSON_Delete(profile);
    }
    device_list_free(&devices);
    strings_free(&problems);
    return true;
}

static bool find_device(Session *session, const cJSON *request, Error *error)
{
    int device_index = (int)json_integer(request, "device_index");
    session->id = opencl_find_device((int)json_integer(request, "platform_index"), device_index);
    if (session->id) {
        session->device = opencl_describe_device(session->id);
        session->device->device_index = device_index;
    }
    return (session->id && strcmp(session->device->name, json_string(request, "name")) == 0) ||
           error_set(error, ERROR_DEVICE, "its driver no longer lists it");
}

bool session_open(Session *session, const Message *request, Message *answer, Error *error)
{
    if (!find_device(session, request->body, error))
        return false;
    session->memory_budget = (size_t)json_integer(request->body, "memory_budget");
    // Both ends must choose the same way of launching and timing.
    session->device->type = (DeviceType)json_integer(request->body, "type");
    json_add_owned(answer->body, "hardware", opencl_hardware_name(session->id, session->device));
    cl_int status;
    session->context = clCreateContext(NULL, 1, &session->id, NULL, NULL, &status);
    if (!opencl_check(status, error,
                      "can't create a context (a device that serves one process at a time needs "
                      "TUNESCOPE_WORKERS=1)"))
        return false;
    session->queue =
        clCreateCommandQueue(session->context, session->id, CL_QUEUE_PROFILING_ENABLE, &status);
    return opencl_check(status, error, "can't create a queue");
}

bool session_finish(Session *session, Error *error)
{
    return opencl_check(clFinish(session->queue), error, "the kernel didn't complete");
}

bool session_is_healthy(Session *session)
{
    cl_int word = 0;
    cl_mem memory = clCreateBuffer(session->context, CL_MEM_READ_WRITE, sizeof word, NULL, NULL);
    if (!memory)
        return false;
    bool ok = clEnqueueWriteBuffer(session->queue, memory, CL_TRUE, 0, sizeof word, &word, 0, NULL,
                                   NULL) == CL_SUCCESS &&
              clFinish(session->queue) == CL_SUCCESS;
    clReleaseMemObject(memory);
    return ok;
}

void session_close(Session *session)
{
    loaded_trial_free(session);
    served_graph_free(session);
    blocker_free(session);
    buffers_free(session);
    programs_free(session);
    if (session->queue)
        clReleaseCommandQueue(session->queue);
    if (session->context)
        clReleaseContext(session->context);
    device_free(session->device);
}
