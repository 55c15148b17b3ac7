// Programs and kernels. A program is its source, which is also its binary.
#include "openvino/null_driver/null_driver.h"

#include "openvino/kernel_source.h"

static cl_program create_program(cl_context context, cl_uint count, const char **parts,
                                 const size_t *lengths, cl_int *status)
{
    Text source = {0};
    for (cl_uint i = 0; i < count; i++)
        text_append_bytes(&source, parts[i], lengths && lengths[i] ? lengths[i] : strlen(parts[i]));
    NullObject *program = null_object_new(NULL, status);
    program->size = source.length;
    program->bytes = text_take(&source);
    program->owns_bytes = true;
    return (cl_program)program;
}

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *status)
{
    if (statuses)
        *statuses = CL_SUCCESS;
    return create_program(context, 1, (const char **)binaries, lengths, status);
}

static cl_int build_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *data)
{
    NullObject *program = (NullObject *)handle;
    free(program->options);
    program->options = xstrdup(options);
    if (notify)
        notify(handle, data);
    return CL_SUCCESS;
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info what,
                             size_t room, void *value, size_t *size)
{
    NullQuery query = {room, value, size};
    return what == CL_PROGRAM_BUILD_STATUS ? NULL_ANSWER(query, cl_int, CL_BUILD_SUCCESS)
                                           : null_answer_text(query, "");
}

static cl_int get_program_info(cl_program handle, cl_program_info what, size_t room, void *value,
                               size_t *size)
{
    NullQuery query = {room, value, size};
    const NullObject *program = (NullObject *)handle;
    switch (what) {
    case CL_PROGRAM_NUM_DEVICES:
        return NULL_ANSWER(query, cl_uint, 1);
    case CL_PROGRAM_DEVICES:
        return NULL_ANSWER(query, void *, &null_device);
    case CL_PROGRAM_CONTEXT:
        return NULL_ANSWER(query, void *, &null_context);
    case CL_PROGRAM_BINARY_SIZES:
        return NULL_ANSWER(query, size_t, program->size);
    case CL_PROGRAM_BINARIES:
        if (value && *(char **)value)
            memcpy(*(char **)value, program->bytes, program->size);
        return NULL_ANSWER(((NullQuery){.size = size}), void *, NULL);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_kernel create_kernel(cl_program handle, const char *name, cl_int *status)
{
    NullObject *program = (NullObject *)handle, *kernel = null_object_new(program, status);
    kernel->bytes = xstrdup(name);
    kernel->owns_bytes = true;
    kernel->end =
        null_kernel_nanoseconds(program->bytes, program->options ? program->options : "", name);
    return (cl_kernel)kernel;
}

static cl_kernel clone_kernel(cl_kernel handle, cl_int *status)
{
    const NullObject *kernel = (NullObject *)handle;
    return create_kernel((cl_program)kernel->parent, kernel->bytes, status);
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
    SCOPED_STRINGS Strings names = kernel_source_entry_points(((NullObject *)program)->bytes);
    for (size_t i = 0; kernels && i < names.count && i < room; i++)
        kernels[i] = create_kernel(program, names.items[i], NULL);
    if (count)
        *count = (cl_uint)names.count;
    return CL_SUCCESS;
}

static cl_int get_kernel_info(cl_kernel handle, cl_kernel_info what, size_t room, void *value,
                              size_t *size)
{
    NullQuery query = {room, value, size};
    const NullObject *kernel = (NullObject *)handle;
    switch (what) {
    case CL_KERNEL_FUNCTION_NAME:
        return null_answer_text(query, kernel->bytes);
    case CL_KERNEL_PROGRAM:
        return NULL_ANSWER(query, void *, kernel->parent);
    case CL_KERNEL_CONTEXT:
        return NULL_ANSWER(query, void *, &null_context);
    case CL_KERNEL_NUM_ARGS:
        return NULL_ANSWER(query, cl_uint, 0);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                             size_t room, void *value, size_t *size)
{
    if (what == CL_KERNEL_WORK_GROUP_SIZE)
        return null_dispatch.clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, room, value,
                                             size);
    return NULL_ANSWER(((NullQuery){room, value, size}), cl_ulong, 0);
}

static cl_int set_argument(cl_kernel kernel, cl_uint position, size_t size, const void *value)
{
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *after, cl_event *event)
{
    return null_complete(queue, CL_COMMAND_NDRANGE_KERNEL, ((NullObject *)kernel)->end, event);
}

void null_add_programs(void)
{
    cl_icd_dispatch *table = &null_dispatch;
    table->clCreateProgramWithSource = create_program;
    table->clCreateProgramWithBinary = create_from_binary;
    table->clBuildProgram = build_program;
    table->clGetProgramBuildInfo = get_build_info;
    table->clGetProgramInfo = get_program_info;
    table->clCreateKernel = create_kernel;
    table->clCloneKernel = clone_kernel;
    table->clCreateKernelsInProgram = create_kernels;
    table->clGetKernelInfo = get_kernel_info;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clSetKernelArg = set_argument;
    table->clEnqueueNDRangeKernel = launch;
}
