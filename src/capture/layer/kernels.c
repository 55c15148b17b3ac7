// Follows kernels as they are created, and for a capture their arguments.
#include "capture/layer/layer.h"

char *kernel_entry(cl_kernel kernel)
{
    size_t size = 0;
    next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *entry = size ? calloc(size + 1, 1) : NULL;
    if (entry)
        next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, entry, NULL);
    return entry;
}

static void release_kernel(void *data)
{
    TrackedKernel *kernel = data;
    for (size_t i = 0; i < kernel->argument_count; i++)
        free(kernel->arguments[i].value);
    free(kernel->arguments);
    free(kernel->entry);
    handles_count(HANDLE_PROGRAM, kernel->owner, -1);
    free(kernel);
}

// Copies the value.
static void keep_argument(TrackedKernel *kernel, size_t position, TrackedArgument argument)
{
    if (position >= MOST_CAPTURED_ARGUMENTS) {
        kernel->refusal = "it has more than 1,024 arguments";
        return;
    }
    if (position >= kernel->argument_count) {
        TrackedArgument *grown = reallocarray(kernel->arguments, position + 1, sizeof *grown);
        if (!grown) {
            kernel->refusal = NO_MEMORY;
            return;
        }
        for (kernel->arguments = grown; kernel->argument_count <= position;)
            grown[kernel->argument_count++] = (TrackedArgument){0};
    }
    const void *value = argument.value;
    if (value && (argument.value = malloc(argument.size + 1)))
        memcpy(argument.value, value, argument.size);
    else if (value)
        kernel->refusal = NO_MEMORY;
    free(kernel->arguments[position].value);
    kernel->arguments[position] = argument;
}

static TrackedKernel *describe(cl_program program_handle, cl_kernel handle,
                               cl_kernel original_handle)
{
    const TrackedProgram *program = handles_find(HANDLE_PROGRAM, program_handle);
    const TrackedKernel *original = handles_find(HANDLE_KERNEL, original_handle);
    TrackedKernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel || !(kernel->entry = kernel_entry(handle))) {
        free(kernel);
        return NULL;
    }
    kernel->owner = original ? original->owner : program ? program_handle : NULL;
    handles_count(HANDLE_PROGRAM, kernel->owner, 1);
    kernel->program = original ? original->program : program ? program->id : 0;
    kernel->refusal = original ? original->refusal : program ? program->refusal : NULL;
    if (!kernel->program && !kernel->refusal)
        kernel->refusal = UNKNOWN_ORIGIN;
    cl_uint count = 0;
    next.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (count)
        keep_argument(kernel, count - 1, (TrackedArgument){ARGUMENT_UNSET});
    for (size_t i = 0; original && i < original->argument_count; i++)
        keep_argument(kernel, i, original->arguments[i]);
    return kernel;
}

static cl_kernel track(cl_program program, cl_kernel handle, cl_kernel original)
{
    if (handle && table)
        apply_add_kernel(program, handle, original);
    else if (handle)
        handles_add(HANDLE_KERNEL, handle, describe(program, handle, original), release_kernel);
    return handle;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    return track(program, next.clCreateKernel(program, name, status), NULL);
}

static cl_kernel clone_kernel(cl_kernel original, cl_int *status)
{
    return track(NULL, next.clCloneKernel(original, status), original);
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
    cl_uint own_count = 0;
    count = count ? count : &own_count;
    cl_int status = next.clCreateKernelsInProgram(program, room, kernels, count);
    for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < *count && i < room; i++)
        track(program, kernels[i], NULL);
    return status;
}

// A null buffer looks like a local size or like eight zeros, and is the same call when replayed.
static cl_int set_argument(cl_kernel handle, cl_uint position, size_t size, const void *value)
{
    cl_int status = next.clSetKernelArg(handle, position, size, value);
    TrackedKernel *kernel = status == CL_SUCCESS ? handles_find(HANDLE_KERNEL, handle) : NULL;
    if (!kernel)
        return status;
    TrackedArgument argument = {value ? ARGUMENT_VALUE : ARGUMENT_LOCAL, size, (void *)value};
    if (value && size == sizeof argument.handle)
        memcpy(&argument.handle, value, size);
    if (argument.handle && handles_find(HANDLE_MEMORY, argument.handle))
        argument.kind = ARGUMENT_MEMORY;
    else if (argument.handle && handles_find(HANDLE_SAMPLER, argument.handle))
        argument.kind = ARGUMENT_SAMPLER;
    keep_argument(kernel, position, argument);
    return status;
}

static cl_int set_shared_argument(cl_kernel handle, cl_uint position, const void *pointer)
{
    cl_int status = next.clSetKernelArgSVMPointer(handle, position, pointer);
    TrackedKernel *kernel = status == CL_SUCCESS ? handles_find(HANDLE_KERNEL, handle) : NULL;
    if (kernel)
        keep_argument(kernel, position, (TrackedArgument){ARGUMENT_SHARED});
    return status;
}

static cl_int set_execution_info(cl_kernel handle, cl_kernel_exec_info what, size_t size,
                                 const void *value)
{
    TrackedKernel *kernel = handles_find(HANDLE_KERNEL, handle);
    if (kernel && what == CL_KERNEL_EXEC_INFO_SVM_PTRS)
        kernel->refusal = "it reaches shared virtual memory (SVM) through pointers in its data";
    return next.clSetKernelExecInfo(handle, what, size, value);
}

void kernels_hook(cl_icd_dispatch *hooks)
{
    hooks->clCreateKernel = create_kernel;
    hooks->clCloneKernel = clone_kernel;
    hooks->clCreateKernelsInProgram = create_kernels;
    if (!counts)
        return;
    hooks->clSetKernelArg = set_argument;
    hooks->clSetKernelArgSVMPointer = set_shared_argument;
    hooks->clSetKernelExecInfo = set_execution_info;
}
