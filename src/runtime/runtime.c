#include "runtime/runtime.h"

#include <string.h>

bool runtime_check_state(Runtime *runtime, cl_int state, Error *error)
{
    runtime->aborted |= state < CL_COMPLETE;
    return state >= CL_COMPLETE || opencl_check(state, error, "the kernel didn't complete");
}

bool runtime_finish(Runtime *runtime, cl_event last, Error *error)
{
    if (!opencl_check(cl.Finish(runtime->queue), error, "the kernel didn't complete"))
        return false;
    cl_int state = CL_COMPLETE;
    if (last)
        cl.GetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    // After a clFlush, the clFinish of Rusticl 22.3 returns at once.
    if (state > CL_COMPLETE) {
        cl.WaitForEvents(1, &last);
        cl.GetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    }
    return runtime_check_state(runtime, state, error);
}

cl_int runtime_fill(Runtime *runtime, cl_mem memory, size_t offset, size_t bytes, uint8_t byte)
{
    // clEnqueueFillBuffer came with 1.2, and Oclgrind takes what it wrote for uninitialised.
    if (device_opencl_version(runtime->device) < 12 || device_is_simulated(runtime->device)) {
        SCOPED void *content = memset(xmalloc(bytes), byte, bytes);
        return cl.EnqueueWriteBuffer(runtime->queue, memory, CL_TRUE, offset, bytes, content, 0,
                                     NULL, NULL);
    }
    // A wider pattern is faster.
    uint8_t pattern[] = {byte, byte, byte, byte};
    size_t width = (offset | bytes) % sizeof pattern ? 1 : sizeof pattern;
    return cl.EnqueueFillBuffer(runtime->queue, memory, pattern, width, offset, bytes, 0, NULL,
                                NULL);
}

void runtime_close(Runtime *runtime)
{
    programs_free(runtime);
    if (runtime->queue)
        cl.ReleaseCommandQueue(runtime->queue);
    if (runtime->context)
        cl.ReleaseContext(runtime->context);
    *runtime = (Runtime){0};
}
