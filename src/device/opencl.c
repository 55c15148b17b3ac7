#include "device/opencl.h"

#include "base/hash.h"
#include "base/number.h"

#include <CL/cl_ext.h>
#include <inttypes.h>
#include <string.h>

enum { FIRST_TENSOR_CORE_GENERATION = 8, MOST_PLATFORMS = 64, MOST_DEVICES = 256 };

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
    STATUS(CL_INVALID_EVENT),
    STATUS(CL_INVALID_OPERATION),
    STATUS(CL_INVALID_BUFFER_SIZE),
    STATUS(CL_INVALID_GLOBAL_WORK_SIZE),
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
    Text context = {0};
    va_list arguments;
    va_start(arguments, what);
    text_vprintf(&context, what, arguments);
    va_end(arguments);
    error_prefix(error, "%s", text_view(&context));
    text_free(&context);
    return false;
}

// Some drivers pad their names with spaces. Frees `text`.
static char *trimmed(char *text)
{
    char *result = xstrdup(text_trim(text));
    free(text);
    return result;
}

// A query that fails gives "", or 0.
static char *device_text(cl_device_id id, cl_device_info what)
{
    size_t size = 0;
    clGetDeviceInfo(id, what, 0, NULL, &size);
    char *text = xcalloc(size + 1, 1);
    clGetDeviceInfo(id, what, size, text, NULL);
    return trimmed(text);
}

static char *platform_name(cl_platform_id platform)
{
    size_t size = 0;
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, 0, NULL, &size);
    char *text = xcalloc(size + 1, 1);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, size, text, NULL);
    return trimmed(text);
}

#define DEFINE_QUERY(name, Type)                               \
    static int64_t name(cl_device_id id, cl_device_info what)  \
    {                                                          \
        Type value = 0;                                        \
        clGetDeviceInfo(id, what, sizeof value, &value, NULL); \
        return (int64_t)value;                                 \
    }

DEFINE_QUERY(device_uint, cl_uint)
DEFINE_QUERY(device_ulong, cl_ulong)
DEFINE_QUERY(device_size, size_t)

static DeviceType query_type(cl_device_id id)
{
    // Oclgrind claims every type at once, and so is none of them.
    switch (device_ulong(id, CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT) {
    case CL_DEVICE_TYPE_GPU:
        return DEVICE_GPU;
    case CL_DEVICE_TYPE_CPU:
        return DEVICE_CPU;
    case CL_DEVICE_TYPE_ACCELERATOR:
        return DEVICE_ACCELERATOR;
    default:
        return DEVICE_OTHER;
    }
}

static void query_limits(cl_device_id id, Device *device)
{
    device->compute_units = device_uint(id, CL_DEVICE_MAX_COMPUTE_UNITS);
    device->max_work_group_size = device_size(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    device->local_memory_bytes = device_ulong(id, CL_DEVICE_LOCAL_MEM_SIZE);
    device->global_memory_bytes = device_ulong(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    device->max_allocation_bytes = device_ulong(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    device->vector_width = max_i64(1, device_uint(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT));

    size_t count = (size_t)max_i64(3, device_uint(id, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
    size_t *sizes = xcalloc(count, sizeof *sizes);
    clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, count * sizeof *sizes, sizes, NULL);
    for (int axis = 0; axis < 3; axis++)
        device->max_work_item_sizes[axis] = max_i64(1, (int64_t)sizes[axis]);
    free(sizes);
}

static void query_capabilities(cl_device_id id, Device *device)
{
    char *extensions = device_text(id, CL_DEVICE_EXTENSIONS), *rest = extensions;
    for (const char *name; (name = strtok_r(rest, " ", &rest));)
        strings_add(&device->extensions, name);
    free(extensions);

    device->capabilities = capabilities_of_extensions(&device->extensions);
    if (device_uint(id, CL_DEVICE_IMAGE_SUPPORT))
        device->capabilities |= UINT32_C(1) << CAPABILITY_IMAGES;
    // PoCL's CUDA driver has NVIDIA's queries, but not its compiler.
    if (!strings_contain(&device->extensions, "cl_nv_compiler_options"))
        return;
    device->capabilities |= UINT32_C(1) << CAPABILITY_INLINE_PTX;
    if (device_uint(id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= FIRST_TENSOR_CORE_GENERATION)
        device->capabilities |= UINT32_C(1) << CAPABILITY_TENSOR_CORES;
}

Device *opencl_describe_device(cl_device_id id)
{
    cl_platform_id platform = NULL;
    clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    Device *device = xcalloc(1, sizeof *device);
    device->name = device_text(id, CL_DEVICE_NAME);
    device->platform = platform_name(platform);
    device->vendor = device_text(id, CL_DEVICE_VENDOR);
    device->driver = device_text(id, CL_DRIVER_VERSION);
    device->version = device_text(id, CL_DEVICE_VERSION);
    device->type = query_type(id);
    query_limits(id, device);
    query_capabilities(id, device);
    return device;
}

// Both set `count`, to 0 after a failure. Having none is no failure.
static cl_int get_platforms(cl_platform_id platforms[MOST_PLATFORMS], int *count)
{
    cl_uint found = 0;
    cl_int status = clGetPlatformIDs(MOST_PLATFORMS, platforms, &found);
    *count = status == CL_SUCCESS ? (int)min_i64(found, MOST_PLATFORMS) : 0;
    return status == CL_PLATFORM_NOT_FOUND_KHR ? CL_SUCCESS : status;
}

static cl_int get_devices(cl_platform_id platform, cl_device_id ids[MOST_DEVICES], int *count)
{
    cl_uint found = 0;
    cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &found);
    *count = status == CL_SUCCESS ? (int)min_i64(found, MOST_DEVICES) : 0;
    return status == CL_DEVICE_NOT_FOUND ? CL_SUCCESS : status;
}

static void list_platform(cl_platform_id platform, int index, DeviceList *devices,
                          Strings *problems)
{
    cl_device_id ids[MOST_DEVICES];
    int count;
    Error error;
    char *name = platform_name(platform);
    if (!opencl_check(get_devices(platform, ids, &count), &error, "can't list its devices"))
        strings_printf(problems, "the platform '%s' %s", name, error.message);
    else if (count == 0)
        strings_printf(problems, "the platform '%s' finds no device", name);
    free(name);
    for (int i = 0; i < count; i++) {
        Device *device = opencl_describe_device(ids[i]);
        device->platform_index = index;
        device->device_index = i;
        vector_push(devices, device);
    }
}

void opencl_list_devices(DeviceList *devices, Strings *problems)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    int count;
    Error error;
    if (!opencl_check(get_platforms(platforms, &count), &error, "can't list the platforms"))
        strings_add(problems, error.message);
    for (int i = 0; i < count; i++)
        list_platform(platforms[i], i, devices, problems);
}

cl_device_id opencl_find_device(int platform_index, int device_index)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_device_id ids[MOST_DEVICES];
    int count;
    get_platforms(platforms, &count);
    if (platform_index < 0 || platform_index >= count)
        return NULL;
    get_devices(platforms[platform_index], ids, &count);
    return device_index >= 0 && device_index < count ? ids[device_index] : NULL;
}

char *opencl_hardware_name(cl_device_id id, const Device *device)
{
    if (device->type == DEVICE_CPU)
        return xstrdup(CPU_HARDWARE_NAME);
    // A scheduler shows each job its own GPU as the first, so a UUID is better than a position.
    cl_uchar uuid[CL_UUID_SIZE_KHR];
    bool has_uuid = strings_contain(&device->extensions, "cl_khr_device_uuid") &&
                    clGetDeviceInfo(id, CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL) == CL_SUCCESS;
    uint64_t hash = hash_string(HASH_START, device->name);
    hash = has_uuid ? hash_bytes(hash, uuid, sizeof uuid)
                    : hash_bytes(hash, &device->device_index, sizeof device->device_index);
    return xasprintf("%016" PRIx64, hash);
}
