#include "worker/serve/spin_kernel.h"

#include "base/embedded.h"
#include "worker/serve/program.h"

#include <math.h>

// The first guesses. A blocker lasts MARGIN times what the host is expected to need.
#define TURNS_PER_US 100.0
#define US_PER_LAUNCH 10.0
#define MARGIN 1.5
#define EXTRA_US 100.0
#define MOST_US 50000.0

struct Blocker {
    cl_kernel kernel;
    cl_mem result;
    double turns_per_us, us_per_launch;
    cl_uint turns; // of the latest
    size_t launches;
};

bool blocker_get_ready(Session *session, Error *error)
{
    if (session->blocker)
        return true;
    cl_program program =
        program_build(session, embedded_text("kernels/probes/blocker.cl"), "", NULL, error);
    if (!program)
        return error_prefix(error, "the kernel that timing needs");
    struct Blocker *blocker = session->blocker = xmalloc(sizeof *blocker);
    *blocker = (struct Blocker){.turns_per_us = TURNS_PER_US, .us_per_launch = US_PER_LAUNCH};
    cl_int status;
    blocker->kernel = cl.CreateKernel(program, "keep_busy", &status);
    if (status == CL_SUCCESS)
        blocker->result =
            cl.CreateBuffer(session->context, CL_MEM_READ_WRITE, sizeof(cl_uint), NULL, &status);
    if (status == CL_SUCCESS)
        status = cl.SetKernelArg(blocker->kernel, 0, sizeof(cl_mem), &blocker->result);
    if (status != CL_SUCCESS)
        blocker_free(session);
    return opencl_check(status, error, "can't create the kernel that timing needs");
}

bool blocker_start(Session *session, size_t launches, cl_event *event, Error *error)
{
    struct Blocker *blocker = session->blocker;
    double wanted_us = fmin(MARGIN * blocker->us_per_launch * (double)launches + EXTRA_US, MOST_US);
    blocker->turns = (cl_uint)fmin(wanted_us * blocker->turns_per_us + 1, INT32_MAX);
    blocker->launches = launches;
    size_t one = 1;
    cl_int status = cl.SetKernelArg(blocker->kernel, 1, sizeof blocker->turns, &blocker->turns);
    if (status == CL_SUCCESS)
        status = cl.EnqueueNDRangeKernel(session->queue, blocker->kernel, 1, NULL, &one, &one, 0,
                                         NULL, event);
    if (status == CL_SUCCESS)
        status = cl.Flush(session->queue);
    return opencl_check(status, error, "can't launch the kernel that timing needs");
}

void blocker_learn(Session *session, double blocked_us, double queueing_us)
{
    struct Blocker *blocker = session->blocker;
    // A clock that reads nothing for a short kernel must not make the next one endless.
    blocker->turns_per_us = fmin(blocker->turns / fmax(blocked_us, 1), 8 * blocker->turns_per_us);
    // Quick to lengthen, though one long stall of the host must not slow every later sample.
    double us_per_launch = queueing_us / (double)blocker->launches;
    double weight = queueing_us > blocked_us ? 1 : 0.5;
    blocker->us_per_launch +=
        weight * (fmin(us_per_launch, 4 * blocker->us_per_launch) - blocker->us_per_launch);
}

void blocker_free(Session *session)
{
    struct Blocker *blocker = session->blocker;
    if (blocker && blocker->kernel)
        cl.ReleaseKernel(blocker->kernel);
    if (blocker && blocker->result)
        cl.ReleaseMemObject(blocker->result);
    free(blocker);
    session->blocker = NULL;
}
