#include "runtime/join/joined_launch.h"

#include "base/number.h"

#include <string.h>

#define REFUSED "the driver refuses the joined PTX"

// Each step gives a work-item more registers: 128, 168 and 255.
enum { WORK_ITEMS_STEP = 128, LEAST_WORK_ITEMS = 256, OWN_LOCAL_BYTES = 1024 };

JoinedShape joined_shape_of(const Device *device)
{
    return (JoinedShape){device->compute_units, JOINED_MOST_WORK_ITEMS,
                         device_local_memory(device, device->capabilities) - OWN_LOCAL_BYTES};
}

static cl_kernel build(const Runtime *runtime, const char *ptx, Error *error)
{
    cl_int status;
    cl_kernel kernel = NULL;
    cl_program program =
        cl.CreateProgramWithBinary(runtime->context, 1, &runtime->id, &(size_t){strlen(ptx) + 1},
                                   &(const unsigned char *){(unsigned char *)ptx}, NULL, &status);
    if (status == CL_SUCCESS)
        status = cl.BuildProgram(program, 1, &runtime->id, "", NULL, NULL);
    if (status == CL_SUCCESS)
        kernel = cl.CreateKernel(program, JOINED_ENTRY, &status);
    SCOPED char *quoted = program && !kernel ? program_first_error(runtime, program) : NULL;
    if (quoted && *quoted)
        error_set(error, ERROR_DEVICE, REFUSED ": %s", quoted);
    else
        opencl_check(status, error, REFUSED);
    if (program)
        cl.ReleaseProgram(program);
    return kernel;
}

static bool all_fit(const JoinedStage *stages, size_t count, const JoinedShape *shape)
{
    StageLayout layout;
    for (size_t i = 0; i < count; i++)
        if (!stage_layout(&stages[i], shape, &layout, IGNORE_ERROR))
            return false;
    return true;
}

static void set_kernel(JoinedLaunch *joined, cl_kernel kernel, const JoinedShape *shape)
{
    if (joined->built.kernel)
        cl.ReleaseKernel(joined->built.kernel);
    joined->built.kernel = kernel;
    joined->launch = (Launch){.entry = (char *)JOINED_ENTRY,
                              .dimensions = 1,
                              .global = {shape->work_groups * shape->work_items},
                              .local = {shape->work_items}};
}

JoinedLaunch *joined_launch_new(const Runtime *runtime, const JoinedStage *stages, size_t count,
                                const JoinedBuffers *buffers, Error *error)
{
    JoinedShape shape = joined_shape_of(runtime->device);
    JoinedLaunch *joined = xcalloc(1, sizeof *joined);
    joined->stages = count;
    joined->built.launch = &joined->launch;
    vector_each (buffer, buffers)
        vector_push(&joined->buffers, *buffer);
    int64_t private_bytes = 0;
    for (size_t i = 0; i < count; i++)
        private_bytes += stages[i].private_bytes;
    // Short of registers, the driver spills some to private memory, or refuses a wide wgmma.
    bool short_of_registers;
    do {
        SCOPED char *ptx = joined_ptx(stages, count, (int)buffers->count, &shape);
        cl_kernel kernel = build(runtime, ptx, error);
        if (kernel)
            set_kernel(joined, kernel, &shape);
        short_of_registers =
            !kernel || launch_query_bytes(runtime, &joined->built, CL_KERNEL_PRIVATE_MEM_SIZE) >
                           private_bytes + 32;
        shape.work_items -= WORK_ITEMS_STEP;
    } while (short_of_registers && shape.work_items >= LEAST_WORK_ITEMS &&
             all_fit(stages, count, &shape));
    cl_int status = CL_SUCCESS;
    if (joined->built.kernel)
        joined->counters =
            cl.CreateBuffer(runtime->context, CL_MEM_COPY_HOST_PTR, JOINED_COUNTER_BYTES,
                            (char[JOINED_COUNTER_BYTES]){0}, &status);
    if (joined->built.kernel && opencl_check(status, error, "can't allocate the counters"))
        return joined;
    joined_launch_free(joined);
    return NULL;
}

void joined_launch_free(JoinedLaunch *joined)
{
    if (!joined)
        return;
    if (joined->built.kernel)
        cl.ReleaseKernel(joined->built.kernel);
    if (joined->counters)
        cl.ReleaseMemObject(joined->counters);
    vector_free(&joined->buffers);
    free(joined);
}
