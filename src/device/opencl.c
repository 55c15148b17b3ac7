#include "device/opencl.h"

#include "base/text.h"
#include "device/drivers.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <pthread.h>

struct OpenCL cl;

// By the usual search rather than in the loader alone, so that a preloaded Oclgrind comes first.
static void *find_function(const char *name, const char **missing)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    *missing = function ? *missing : name;
    return function;
}

static bool find_functions(Error *error)
{
    if (!drivers_open_loader(error))
        return false;
    const char *missing = NULL;
#define FIND(name) .name = find_function("cl" #name, &missing),
    struct OpenCL found = {OPENCL_FUNCTIONS(FIND)};
    if (missing)
        return error_set(error, ERROR_DEVICE, "it has no %s, so it is older than OpenCL 1.2",
                         missing);
    cl = found;
    return true;
}

bool opencl_load(Error *error)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    bool ok = cl.GetPlatformIDs || find_functions(error);
    pthread_mutex_unlock(&mutex);
    return ok;
}

#define STATUS(name) \
    {                \
        name, #name  \
    }

static const struct {
    cl_int status;
    const char *name;
} statuses[] = {
    STATUS(CL_DEVICE_NOT_FOUND),
    STATUS(CL_DEVICE_NOT_AVAILABLE),
    STATUS(CL_COMPILER_NOT_AVAILABLE),
    STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    STATUS(CL_OUT_OF_RESOURCES),
    STATUS(CL_OUT_OF_HOST_MEMORY),
    STATUS(CL_PROFILING_INFO_NOT_AVAILABLE),
    STATUS(CL_BUILD_PROGRAM_FAILURE),
    STATUS(CL_MISALIGNED_SUB_BUFFER_OFFSET),
    STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    STATUS(CL_INVALID_VALUE),
    STATUS(CL_INVALID_DEVICE_TYPE),
    STATUS(CL_INVALID_PLATFORM),
    STATUS(CL_INVALID_DEVICE),
    STATUS(CL_INVALID_CONTEXT),
    STATUS(CL_INVALID_QUEUE_PROPERTIES),
    STATUS(CL_INVALID_COMMAND_QUEUE),
    STATUS(CL_INVALID_MEM_OBJECT),
    STATUS(CL_INVALID_SAMPLER),
    STATUS(CL_INVALID_BINARY),
    STATUS(CL_INVALID_BUILD_OPTIONS),
    STATUS(CL_INVALID_PROGRAM),
    STATUS(CL_INVALID_PROGRAM_EXECUTABLE),
    STATUS(CL_INVALID_KERNEL_NAME),
    STATUS(CL_INVALID_KERNEL_DEFINITION),
    STATUS(CL_INVALID_KERNEL),
    STATUS(CL_INVALID_ARG_INDEX),
    STATUS(CL_INVALID_ARG_VALUE),
    STATUS(CL_INVALID_ARG_SIZE),
    STATUS(CL_INVALID_KERNEL_ARGS),
    STATUS(CL_INVALID_WORK_DIMENSION),
    STATUS(CL_INVALID_WORK_GROUP_SIZE),
    STATUS(CL_INVALID_WORK_ITEM_SIZE),
    STATUS(CL_INVALID_EVENT_WAIT_LIST),
    STATUS(CL_INVALID_EVENT),
    STATUS(CL_INVALID_OPERATION),
    STATUS(CL_INVALID_BUFFER_SIZE),
    STATUS(CL_INVALID_GLOBAL_WORK_SIZE),
    STATUS(CL_INVALID_PROPERTY),
    STATUS(CL_PLATFORM_NOT_FOUND_KHR),
};

bool opencl_check(cl_int status, Error *error, const char *what, ...)
{
    if (status == CL_SUCCESS)
        return true;
    error_set(error, ERROR_DEVICE, "OpenCL error %d", status);
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (statuses[i].status == status)
            error_set(error, ERROR_DEVICE, "%s", statuses[i].name);
    SCOPED Text context = {0};
    text_printf_arguments(&context, what);
    error_prefix(error, "%s", text_view(&context));
    return false;
}
