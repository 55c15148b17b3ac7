#include "openvino/worker/intercept.h"

#include "base/map.h"
#include "base/text.h"
#include "device/drivers.h"
#include "device/query.h"
#include "openvino/kernel_source.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

// Launch n lasts LAUNCH_US + n. Each starts as the last ends, since the plugin adds up the times
// of a layer's launches, and oneDNN takes their span.
#define LAUNCH_US (INT64_C(1) << 24)

typedef struct {
    cl_program handle;
    char *source, *options;
} InterceptedProgram;

static cl_device_id chosen;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(InterceptedProgram) programs;
static Map program_of_entry_point;
static InterceptedLaunches recorded;
static bool numbering;

// oneDNN asks the loader itself for its functions, and so passes the exported ones by. Its
// launches are caught after the loader, in the driver's table.
static void intercept_onednn(void)
{
    cl_bitfield features = 0;
    cl.GetDeviceInfo(chosen, CL_DEVICE_FEATURE_CAPABILITIES_INTEL, sizeof features, &features,
                     NULL);
    cl_icd_dispatch *table = *(cl_icd_dispatch **)chosen;
    size_t offset = (uintptr_t)table % (size_t)getpagesize();
    if (!(features & INTEL_XMX) ||
        mprotect((char *)table - offset, offset + offsetof(cl_icd_dispatch, clEnqueueTask),
                 PROT_READ | PROT_WRITE) != 0)
        return;
    cl.EnqueueNDRangeKernel = table->clEnqueueNDRangeKernel;
    cl.GetEventProfilingInfo = table->clGetEventProfilingInfo;
    table->clEnqueueNDRangeKernel = clEnqueueNDRangeKernel;
    table->clGetEventProfilingInfo = clGetEventProfilingInfo;
}

bool intercept_start(int platform_index, int device_index, Error *error)
{
    if (!opencl_load(error))
        return false;
    void *loader = dlopen(DRIVERS_LOADER, RTLD_LAZY);
#define FROM_LOADER(name) cl.name = dlsym(loader, "cl" #name);
    OPENCL_FUNCTIONS(FROM_LOADER)
    chosen = query_device_at(platform_index, device_index);
    if (chosen)
        intercept_onednn();
    return chosen || error_set(error, ERROR_DEVICE, "its OpenCL driver doesn't show the device");
}

EXPORTED cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (!chosen)
        return cl.GetPlatformIDs(room, platforms, count);
    if (platforms && room)
        *platforms = query_platform(chosen);
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

EXPORTED cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                               cl_device_id *devices, cl_uint *count)
{
    if (!chosen)
        return cl.GetDeviceIDs(platform, type, room, devices, count);
    if (devices && room)
        *devices = chosen;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

EXPORTED cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **parts,
                                              const size_t *lengths, cl_int *status)
{
    cl_program handle = cl.CreateProgramWithSource(context, count, parts, lengths, status);
    Text source = {0};
    for (cl_uint i = 0; i < count; i++)
        text_append_bytes(&source, parts[i], lengths && lengths[i] ? lengths[i] : strlen(parts[i]));
    SCOPED_STRINGS Strings names = kernel_source_entry_points(text_view(&source));
    pthread_mutex_lock(&mutex);
    vector_each (name, &names)
        map_set(&program_of_entry_point, *name, programs.count);
    vector_push(&programs, (InterceptedProgram){handle, text_take(&source)});
    pthread_mutex_unlock(&mutex);
    return handle;
}

EXPORTED cl_int clBuildProgram(cl_program handle, cl_uint count, const cl_device_id *devices,
                               const char *options, void (*notify)(cl_program, void *), void *data)
{
    pthread_mutex_lock(&mutex);
    vector_each (program, &programs)
        if (program->handle == handle && !program->options)
            program->options = xstrdup(options ? options : "");
    pthread_mutex_unlock(&mutex);
    return cl.BuildProgram(handle, count, devices, options, notify, data);
}

EXPORTED cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                                       const size_t *offset, const size_t *global,
                                       const size_t *local, cl_uint count, const cl_event *after,
                                       cl_event *event)
{
    InterceptedLaunch launch = {.source = "", .options = ""};
    cl_int status = cl.EnqueueNDRangeKernel(queue, kernel, rank, offset, global, local, count,
                                            after, &launch.event);
    if (status != CL_SUCCESS)
        return status;
    if (event)
        cl.RetainEvent(*event = launch.event);
    char name[512] = "";
    cl.GetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    launch.entry_point = xstrdup(name);
    for (cl_uint axis = 0; axis < 3; axis++) {
        launch.global[axis] = axis < rank ? global[axis] : 1;
        launch.local[axis] = axis < rank && local ? local[axis] : local != NULL;
    }
    size_t position;
    pthread_mutex_lock(&mutex);
    if (map_get(&program_of_entry_point, name, &position) && programs.items[position].options) {
        launch.source = programs.items[position].source;
        launch.options = programs.items[position].options;
    }
    vector_push(&recorded, launch);
    pthread_mutex_unlock(&mutex);
    return CL_SUCCESS;
}

EXPORTED cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t room,
                                        void *value, size_t *size)
{
    if (!numbering || !value || room < sizeof(cl_ulong))
        return cl.GetEventProfilingInfo(event, what, room, value, size);
    cl_ulong time_us = 0;
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < recorded.count; i++) {
        size_t before = i + (what >= CL_PROFILING_COMMAND_END);
        if (recorded.items[i].event == event)
            time_us = 1 + before * LAUNCH_US + before * (before - 1) / 2;
    }
    pthread_mutex_unlock(&mutex);
    *(cl_ulong *)value = time_us * 1000;
    if (size)
        *size = sizeof(cl_ulong);
    return CL_SUCCESS;
}

void intercept_number_launches(bool on)
{
    numbering = on;
}

size_t intercept_decode(int64_t time_us, size_t *first)
{
    int64_t count = time_us / LAUNCH_US, sum = time_us % LAUNCH_US - count * (count - 1) / 2;
    if (count <= 0 || sum < 0 || sum % count)
        return 0;
    *first = (size_t)(sum / count);
    return (size_t)count;
}

InterceptedLaunches intercept_take_launches(void)
{
    pthread_mutex_lock(&mutex);
    InterceptedLaunches taken = recorded;
    recorded = (InterceptedLaunches){0};
    pthread_mutex_unlock(&mutex);
    return taken;
}

static bool read_clock(cl_event event, cl_profiling_info what, cl_ulong *nanoseconds)
{
    return cl.GetEventProfilingInfo(event, what, sizeof *nanoseconds, nanoseconds, NULL) ==
           CL_SUCCESS;
}

double intercept_time_us(const InterceptedLaunch *launch)
{
    cl_ulong start, end;
    bool known = cl.WaitForEvents(1, &launch->event) == CL_SUCCESS &&
                 read_clock(launch->event, CL_PROFILING_COMMAND_START, &start) &&
                 read_clock(launch->event, CL_PROFILING_COMMAND_END, &end) && end >= start;
    return known ? (double)(end - start) * 1e-3 : -1;
}

void intercept_free(InterceptedLaunches *launches)
{
    vector_each (launch, launches) {
        free(launch->entry_point);
        cl.ReleaseEvent(launch->event);
    }
    vector_free(launches);
}
