#include "runtime/launches.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum { FIRST_PAUSE_US = 50, LONGEST_PAUSE_US = 4000 };

bool built_plan_create(Runtime *runtime, const Plan *plan, BuiltPlan *built, Text *log,
                       Error *error)
{
    cl_program program = program_build(runtime, plan->program, plan->options, log, error);
    if (!program)
        return false;
    vector_each (launch, &plan->launches) {
        cl_int status;
        cl_kernel kernel = cl.CreateKernel(program, launch->entry, &status);
        if (status == CL_INVALID_KERNEL_NAME)
            return error_set(error, ERROR_INPUT, MISSING_ENTRY, launch->entry);
        if (!opencl_check(status, error, "can't create the kernel '%s'", launch->entry))
            return false;
        vector_push(built, (BuiltLaunch){kernel, launch});
    }
    return true;
}

static bool launch_bind(const BuiltLaunch *built, const cl_mem buffers[BUFFER_COUNT], Error *error)
{
    const Launch *launch = built->launch;
    cl_uint count = 0;
    cl.GetKernelInfo(built->kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (count != launch->arguments.count)
        return error_set(error, ERROR_INPUT,
                         "'%s' has %u parameters, but the manifest's args has %zu", launch->entry,
                         count, launch->arguments.count);
    for (cl_uint i = 0; i < count; i++) {
        const cl_mem *buffer = &buffers[launch->arguments.items[i]];
        if (!opencl_check(cl.SetKernelArg(built->kernel, i, sizeof(cl_mem), buffer), error,
                          "parameter %u of '%s' doesn't take a __global pointer", i + 1,
                          launch->entry))
            return false;
    }
    return true;
}

bool built_plan_bind(const BuiltPlan *plan, const cl_mem buffers[BUFFER_COUNT], Error *error)
{
    vector_each (built, plan)
        if (!launch_bind(built, buffers, error))
            return false;
    return true;
}

int64_t launch_query_bytes(const Runtime *runtime, const BuiltLaunch *built,
                           cl_kernel_work_group_info what)
{
    cl_ulong value = 0;
    cl.GetKernelWorkGroupInfo(built->kernel, runtime->id, what, sizeof value, &value, NULL);
    return (int64_t)value;
}

int64_t launch_query_size(const Runtime *runtime, const BuiltLaunch *built,
                          cl_kernel_work_group_info what)
{
    size_t value = 0;
    cl.GetKernelWorkGroupInfo(built->kernel, runtime->id, what, sizeof value, &value, NULL);
    return (int64_t)value;
}

static void append_sizes(Text *text, const char *name, const int64_t *sizes, int dimensions)
{
    text_append(text, name);
    for (int axis = 0; axis < dimensions; axis++)
        text_printf(text, "%s%" PRId64, axis ? "x" : "", sizes[axis]);
}

// A kernel's own limits are only consulted after a refusal, since NVIDIA allows more than it says.
static void append_group_limit(const Runtime *runtime, const BuiltLaunch *built, Text *text)
{
    size_t required[3] = {0};
    cl.GetKernelWorkGroupInfo(built->kernel, runtime->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                              sizeof required, required, NULL);
    if (required[0])
        text_printf(text, ", where its reqd_work_group_size is %zux%zux%zu", required[0],
                    required[1], required[2]);
    else
        text_printf(text, ", where the compiled kernel allows %" PRId64 " work-items in a group",
                    launch_query_size(runtime, built, CL_KERNEL_WORK_GROUP_SIZE));
}

bool launch_enqueue(const Runtime *runtime, const BuiltLaunch *built, const QueuePlace *place,
                    cl_event *event, Error *error)
{
    const Launch *launch = built->launch;
    size_t global[3], local[3], offset[3];
    for (int axis = 0; axis < launch->dimensions; axis++) {
        global[axis] = (size_t)launch->global[axis];
        local[axis] = (size_t)launch->local[axis];
        offset[axis] = (size_t)launch->offset[axis];
    }
    bool has_offset = launch->offset[0] || launch->offset[1] || launch->offset[2];
    cl_int status = cl.EnqueueNDRangeKernel(
        place->queue, built->kernel, (cl_uint)launch->dimensions, has_offset ? offset : NULL,
        global, launch->local[0] ? local : NULL, place->wait_count, place->wait_list, event);
    if (status == CL_SUCCESS)
        return true;
    SCOPED Text sizes = {0};
    append_sizes(&sizes, "global size ", launch->global, launch->dimensions);
    if (launch->local[0])
        append_sizes(&sizes, " and local size ", launch->local, launch->dimensions);
    if (status == CL_INVALID_WORK_GROUP_SIZE)
        append_group_limit(runtime, built, &sizes);
    return opencl_check(status, error, "can't launch '%s' with %s", launch->entry, sizes.data);
}

bool built_plan_enqueue(Runtime *runtime, const BuiltPlan *plan, cl_event *first, cl_event *last,
                        Error *error)
{
    const BuiltLaunch *last_launch = NULL;
    vector_each (built, plan)
        last_launch = built->launch->prepares ? last_launch : built;
    vector_each (built, plan) {
        if (built->launch->prepares)
            continue;
        cl_event *wanted = first ? first : built == last_launch ? last : NULL;
        if (!launch_enqueue(runtime, built, &(QueuePlace){runtime->queue}, wanted, error))
            return false;
        if (first && last && built == last_launch)
            cl.RetainEvent(*last = *first);
        first = NULL;
    }
    return true;
}

bool built_plan_run(Runtime *runtime, const BuiltPlan *plan, bool prepare, Error *error)
{
    bool ok = true;
    vector_each (built, plan) {
        cl_event event = NULL;
        if (ok && (prepare || !built->launch->prepares))
            ok = launch_enqueue(runtime, built, &(QueuePlace){runtime->queue}, &event, error) &&
                 runtime_finish(runtime, event, error);
        if (event)
            cl.ReleaseEvent(event);
    }
    return ok;
}

bool launch_run_watched(Runtime *runtime, const BuiltLaunch *built, double *seconds_left,
                        Error *error)
{
    cl_event event;
    if (!launch_enqueue(runtime, built, &(QueuePlace){runtime->queue}, &event, error))
        return false;
    cl.Flush(runtime->queue);
    cl_int state = CL_QUEUED;
    for (useconds_t pause = FIRST_PAUSE_US; state > CL_COMPLETE && *seconds_left > 0;) {
        double before = clock_now();
        usleep(pause);
        pause += pause < LONGEST_PAUSE_US ? pause / 2 : 0;
        // A much longer pause means that the worker was suspended.
        if (state == CL_RUNNING)
            *seconds_left -= fmin(clock_now() - before, 4e-6 * LONGEST_PAUSE_US);
        cl_int status =
            cl.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        state = status == CL_SUCCESS ? state : status;
    }
    cl.ReleaseEvent(event);
    return runtime_check_state(runtime, state, error);
}

void built_plan_free(BuiltPlan *plan)
{
    vector_each (built, plan)
        cl.ReleaseKernel(built->kernel);
    vector_free(plan);
}
