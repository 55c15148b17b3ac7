#include "worker/serve/trial_timing.h"

#include "base/embedded.h"

#include <math.h>

// The first guesses. A spin kernel lasts MARGIN times what the host is expected to need.
#define TURNS_PER_US 100.0
#define US_PER_LAUNCH 10.0
#define MARGIN 1.5
#define EXTRA_US 100.0
#define MOST_US 50000.0

struct SpinKernel {
    cl_kernel kernel;
    cl_mem result;
    double turns_per_us, us_per_launch;
    cl_uint turns; // of the latest
    size_t launches;
};

bool spin_kernel_get_ready(WorkerState *state, Error *error)
{
    if (state->spin_kernel)
        return true;
    cl_program program =
        program_build(&state->runtime, embedded_text("kernels/probes/blocker.cl"), "", NULL, error);
    if (!program)
        return error_prefix(error, "the kernel that timing needs");
    struct SpinKernel *spin_kernel = state->spin_kernel = xmalloc(sizeof *spin_kernel);
    *spin_kernel =
        (struct SpinKernel){.turns_per_us = TURNS_PER_US, .us_per_launch = US_PER_LAUNCH};
    cl_int status;
    spin_kernel->kernel = cl.CreateKernel(program, "keep_busy", &status);
    if (status == CL_SUCCESS)
        spin_kernel->result = cl.CreateBuffer(state->runtime.context, CL_MEM_READ_WRITE,
                                              sizeof(cl_uint), NULL, &status);
    if (status == CL_SUCCESS)
        status = cl.SetKernelArg(spin_kernel->kernel, 0, sizeof(cl_mem), &spin_kernel->result);
    if (status != CL_SUCCESS)
        spin_kernel_free(state);
    return opencl_check(status, error, "can't create the kernel that timing needs");
}

bool spin_kernel_start(WorkerState *state, size_t launches, cl_event *event, Error *error)
{
    struct SpinKernel *spin_kernel = state->spin_kernel;
    double wanted_us =
        fmin(MARGIN * spin_kernel->us_per_launch * (double)launches + EXTRA_US, MOST_US);
    spin_kernel->turns = (cl_uint)fmin(wanted_us * spin_kernel->turns_per_us + 1, INT32_MAX);
    spin_kernel->launches = launches;
    size_t one = 1;
    cl_int status =
        cl.SetKernelArg(spin_kernel->kernel, 1, sizeof spin_kernel->turns, &spin_kernel->turns);
    if (status == CL_SUCCESS)
        status = cl.EnqueueNDRangeKernel(state->runtime.queue, spin_kernel->kernel, 1, NULL, &one,
                                         &one, 0, NULL, event);
    if (status == CL_SUCCESS)
        status = cl.Flush(state->runtime.queue);
    return opencl_check(status, error, "can't launch the kernel that timing needs");
}

void spin_kernel_learn(WorkerState *state, double blocked_us, double queueing_us)
{
    struct SpinKernel *spin_kernel = state->spin_kernel;
    // A clock that reads nothing for a short kernel must not make the next one endless.
    spin_kernel->turns_per_us =
        fmin(spin_kernel->turns / fmax(blocked_us, 1), 8 * spin_kernel->turns_per_us);
    // Quick to lengthen, though one long stall of the host must not slow every later sample.
    double us_per_launch = queueing_us / (double)spin_kernel->launches;
    double weight = queueing_us > blocked_us ? 1 : 0.5;
    spin_kernel->us_per_launch +=
        weight * (fmin(us_per_launch, 4 * spin_kernel->us_per_launch) - spin_kernel->us_per_launch);
}

void spin_kernel_free(WorkerState *state)
{
    SCOPED struct SpinKernel *spin_kernel = state->spin_kernel;
    if (spin_kernel && spin_kernel->kernel)
        cl.ReleaseKernel(spin_kernel->kernel);
    if (spin_kernel && spin_kernel->result)
        cl.ReleaseMemObject(spin_kernel->result);
    state->spin_kernel = NULL;
}
