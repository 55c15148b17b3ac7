// The driver's entry point, its platform and its device.
#include "openvino/null_driver/null_driver.h"

#include "device/intel.h"

enum { VENDOR_INTEL = 0x8086, VENDOR_NVIDIA = 0x10de, VENDOR_OTHER = 0x1002 };
enum { UNITS_PER_SUB_SLICE = 8 };

cl_icd_dispatch null_dispatch;
NullObject null_platform = {&null_dispatch, 1}, null_device = {&null_dispatch, 1},
           null_context = {&null_dispatch, 1};
static Device *device;
static char *extensions;

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms && room)
        *platforms = (cl_platform_id)&null_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info what, size_t room,
                                void *value, size_t *size)
{
    NullQuery query = {room, value, size};
    switch (what) {
    case CL_PLATFORM_VERSION:
        return null_answer_text(query, "OpenCL 3.0 ");
    case CL_PLATFORM_PROFILE:
        return null_answer_text(query, "FULL_PROFILE");
    case CL_PLATFORM_EXTENSIONS:
        return null_answer_text(query, "cl_khr_icd");
    // oneDNN passes over any platform that doesn't name Intel.
    case CL_PLATFORM_NAME:
        return null_answer_text(query, "Intel(R) OpenCL Graphics, simulated");
    case CL_PLATFORM_VENDOR:
        return null_answer_text(query, "Intel(R) Corporation");
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return null_answer_text(query, "tunescope");
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                          cl_device_id *devices, cl_uint *count)
{
    bool found = device && type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT);
    if (found && devices && room)
        *devices = (cl_device_id)&null_device;
    if (count)
        *count = found;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_uint vendor_id(void)
{
    if (device->intel.ip_version)
        return VENDOR_INTEL;
    return strcasestr(device->vendor, "nvidia") ? VENDOR_NVIDIA : VENDOR_OTHER;
}

static cl_ulong bytes_or(int64_t bytes, cl_ulong gibibytes)
{
    return bytes ? (cl_ulong)bytes : gibibytes << 30;
}

static cl_int answer_number(NullQuery query, cl_device_info what)
{
    enum { U32 = sizeof(cl_uint), U64 = sizeof(cl_ulong), SIZE = sizeof(size_t) };
    const struct {
        cl_device_info what;
        size_t size;
        cl_ulong value;
    } numbers[] = {
        {CL_DEVICE_TYPE, U64, CL_DEVICE_TYPE_GPU},
        {CL_DEVICE_VENDOR_ID, U32, vendor_id()},
        {CL_DEVICE_MAX_COMPUTE_UNITS, U32, device->compute_units},
        {CL_DEVICE_HOST_UNIFIED_MEMORY, U32, device->intel.integrated},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, SIZE, device->max_work_group_size},
        {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, U32, 3},
        {CL_DEVICE_LOCAL_MEM_SIZE, U64, device->local_memory_bytes},
        {CL_DEVICE_GLOBAL_MEM_SIZE, U64, bytes_or(device->global_memory_bytes, 12)},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, U64, bytes_or(device->max_allocation_bytes, 4)},
        {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, U64, 1 << 20},
        {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, U32, 64},
        {CL_DEVICE_MEM_BASE_ADDR_ALIGN, U32, 1024},
        {CL_DEVICE_MAX_CLOCK_FREQUENCY, U32, 1300},
        {CL_DEVICE_MAX_PARAMETER_SIZE, SIZE, 2048},
        {CL_DEVICE_ADDRESS_BITS, U32, 64},
        {CL_DEVICE_IMAGE_SUPPORT, U32, device_has(device, CAPABILITY_IMAGES)},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, SIZE, 16384},
        {CL_DEVICE_IMAGE2D_MAX_HEIGHT, SIZE, 16384},
        {CL_DEVICE_HALF_FP_CONFIG, U64, device_has(device, CAPABILITY_FP16) ? 0x3f : 0},
        {CL_DEVICE_QUEUE_PROPERTIES, U64, 3},
        {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, U32, 0},
        {CL_DEVICE_PROFILING_TIMER_RESOLUTION, SIZE, 1},
        {CL_DEVICE_AVAILABLE, U32, CL_TRUE},
        {CL_DEVICE_COMPILER_AVAILABLE, U32, CL_TRUE},
        {CL_DEVICE_ENDIAN_LITTLE, U32, CL_TRUE},
        {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, U32, CL_TRUE},
        {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, U32, CL_TRUE},
        {CL_DEVICE_IP_VERSION_INTEL, U32, device->intel.ip_version},
        {CL_DEVICE_ID_INTEL, U32, 0x9a49},
        {CL_DEVICE_NUM_SLICES_INTEL, U32, 1},
        {CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL, U32,
         (device->compute_units + UNITS_PER_SUB_SLICE - 1) / UNITS_PER_SUB_SLICE},
        {CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL, U32, UNITS_PER_SUB_SLICE},
        {CL_DEVICE_NUM_THREADS_PER_EU_INTEL, U32, 7},
        {CL_DEVICE_FEATURE_CAPABILITIES_INTEL, U64, device->intel.features},
        {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, U32, 0},
        {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, U32, 0},
        {CL_DEVICE_WARP_SIZE_NV, U32, 32},
        {CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, U64, 0},
        {CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, U64, 0},
        {CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, U64, 0},
        {CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, U64, 0},
        // cl_ext_float_atomics, for float, double and half.
        {0x4231, U64, 0},
        {0x4232, U64, 0},
        {0x4233, U64, 0},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].what == what)
            return numbers[i].size == U32 ? NULL_ANSWER(query, cl_uint, (cl_uint)numbers[i].value)
                                          : NULL_ANSWER(query, cl_ulong, numbers[i].value);
    return CL_INVALID_VALUE;
}

static cl_int get_device_info(cl_device_id id, cl_device_info what, size_t room, void *value,
                              size_t *size)
{
    NullQuery query = {room, value, size};
    const int64_t *items = device->max_work_item_sizes;
    typedef size_t Sizes[3];
    switch (what) {
    case CL_DEVICE_NAME:
        return null_answer_text(query, device->name);
    case CL_DEVICE_VENDOR:
        return null_answer_text(query, device->vendor);
    case CL_DEVICE_VERSION:
        return null_answer_text(query, "OpenCL 3.0 NEO ");
    case CL_DEVICE_OPENCL_C_VERSION:
        return null_answer_text(query, "OpenCL C 1.2 ");
    case CL_DRIVER_VERSION:
        return null_answer_text(query, *device->driver ? device->driver : "24.35.30872");
    case CL_DEVICE_EXTENSIONS:
        return null_answer_text(query, extensions);
    case CL_DEVICE_PLATFORM:
        return NULL_ANSWER(query, void *, &null_platform);
    case CL_DEVICE_PARENT_DEVICE:
        return NULL_ANSWER(query, void *, NULL);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return NULL_ANSWER(query, Sizes, items[0], items[1], items[2]);
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
        // Xe2 and later have no sub-groups of 8.
        return device->intel.ip_version >> 22 >= 20
                   ? null_answer(query, (size_t[]){16, 32}, 2 * sizeof(size_t))
                   : NULL_ANSWER(query, Sizes, 8, 16, 32);
    default:
        return answer_number(query, what);
    }
}

static cl_int get_timers(cl_device_id id, cl_ulong *on_device, cl_ulong *on_host)
{
    *on_device = *on_host = 0;
    return CL_SUCCESS;
}

static void *get_extension(cl_platform_id platform, const char *name)
{
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return (void *)get_platforms;
    return strcmp(name, "clGetPlatformInfo") == 0 ? (void *)get_platform_info : NULL;
}

// Those whose functions or queries the driver lacks. None of them bears on the choice of a kernel.
static bool is_left_out(const char *extension)
{
    static const char *const parts[] = {
        "unified_shared_memory", "queue_families", "uuid",
        "pci_bus_info",          "sharing",        INTEL_ATTRIBUTES_EXTENSION};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(extension, parts[i]))
            return true;
    return false;
}

static char *list_extensions(void)
{
    Text list = {0};
    vector_each (extension, &device->extensions)
        if (!is_left_out(*extension))
            text_printf(&list, "%s ", *extension);
    text_append(&list, device->intel.ip_version ? INTEL_ATTRIBUTES_EXTENSION " " : "");
    return text_take(&list);
}

__attribute__((constructor)) static void start_driver(void)
{
    device = null_load_device();
    extensions = device ? list_extensions() : NULL;
    null_dispatch.clGetPlatformIDs = get_platforms;
    null_dispatch.clGetPlatformInfo = get_platform_info;
    null_dispatch.clGetDeviceIDs = get_devices;
    null_dispatch.clGetDeviceInfo = get_device_info;
    null_dispatch.clGetDeviceAndHostTimer = get_timers;
    null_dispatch.clGetExtensionFunctionAddressForPlatform = get_extension;
    null_add_objects();
    null_add_memory();
    null_add_programs();
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
    return get_extension(NULL, name);
}
