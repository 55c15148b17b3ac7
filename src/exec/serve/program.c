#include "exec/serve/program.h"

#include "base/clock.h"
#include "base/hash.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { KEPT_PROGRAMS = 32, MOST_QUOTED_BYTES = 300, FIRST_PAUSE_US = 50, LONGEST_PAUSE_US = 4000 };

// Oclgrind can't run all that its optimiser makes, nor the aliasing hints that inlining leaves.
#define SIMULATOR_OPTIONS " -cl-opt-disable -Dalways_inline= -DOCLGRIND"

typedef struct {
    uint64_t hash;
    cl_program program;
    char *log;
    uint64_t last_use; // 0 for a free slot
} Built;

struct Programs {
    Built slots[KEPT_PROGRAMS];
    uint64_t uses;
};

static void built_free(Built *built)
{
    if (built->program)
        cl.ReleaseProgram(built->program);
    free(built->log);
    *built = (Built){0};
}

// The one with that hash, or else the one that has been unused for longest.
static Built *find_slot(struct Programs *programs, uint64_t hash)
{
    Built *oldest = programs->slots;
    for (Built *built = programs->slots; built < programs->slots + KEPT_PROGRAMS; built++) {
        if (built->program && built->hash == hash)
            return built;
        if (built->last_use < oldest->last_use)
            oldest = built;
    }
    built_free(oldest);
    return oldest;
}

static char *read_log(const Session *session, cl_program program)
{
    size_t size = 0;
    cl.GetProgramBuildInfo(program, session->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *raw = xcalloc(size + 1, 1);
    cl.GetProgramBuildInfo(program, session->id, CL_PROGRAM_BUILD_LOG, size, raw, NULL);
    const char *text = text_trim(raw);
    char *log = xasprintf("%s%s", text, *text ? "\n" : "");
    free(raw);
    return log;
}

// Quotes the log's first error, which is usually the whole story.
static void explain_failure(cl_int status, const char *options, const char *log, Error *error)
{
    const char *line = strcasestr(log, "error:");
    if (!line)
        line = log;
    while (line > log && line[-1] != '\n')
        line--;
    char *quoted = xstrndup(line, strcspn(line, "\n"));
    quoted[text_whole_characters(quoted, MOST_QUOTED_BYTES)] = '\0';
    if (status == CL_INVALID_BUILD_OPTIONS)
        error_set(error, ERROR_DEVICE, "the driver refuses the build options '%s'", options);
    else if (*quoted)
        error_set(error, ERROR_DEVICE, "it doesn't compile: %s", quoted);
    else
        opencl_check(status, error, "it doesn't compile");
    free(quoted);
}

static bool compile(Session *session, const char *source, const char *options, Built *built,
                    Error *error)
{
    cl_int status;
    built->program = cl.CreateProgramWithSource(session->context, 1, &source, NULL, &status);
    if (!opencl_check(status, error, "can't create the program"))
        return false;
    char *all_options =
        xasprintf("%s%s", options, device_is_simulated(session->device) ? SIMULATOR_OPTIONS : "");
    status = cl.BuildProgram(built->program, 1, &session->id, all_options, NULL, NULL);
    free(all_options);
    built->log = read_log(session, built->program);
    if (status != CL_SUCCESS)
        explain_failure(status, options, built->log, error);
    return status == CL_SUCCESS;
}

cl_program program_build(Session *session, const char *source, const char *options, Text *log,
                         Error *error)
{
    if (!session->programs)
        session->programs = xcalloc(1, sizeof *session->programs);
    uint64_t hash = hash_string(hash_bytes(HASH_START, options, strlen(options) + 1), source);
    Built *built = find_slot(session->programs, hash);
    bool ok = built->program || compile(session, source, options, built, error);
    if (log && built->log)
        text_append(log, built->log);
    built->hash = hash;
    built->last_use = ++session->programs->uses;
    if (!ok)
        built_free(built);
    return built->program;
}

void programs_free(Session *session)
{
    for (size_t i = 0; session->programs && i < KEPT_PROGRAMS; i++)
        built_free(&session->programs->slots[i]);
    free(session->programs);
    session->programs = NULL;
}

bool steps_create(Session *session, const Plan *plan, Steps *steps, Text *log, Error *error)
{
    cl_program program = program_build(session, plan->program, plan->options, log, error);
    if (!program)
        return false;
    vector_each (launch, &plan->launches) {
        cl_int status;
        cl_kernel kernel = cl.CreateKernel(program, launch->entry, &status);
        if (status == CL_INVALID_KERNEL_NAME)
            return error_set(error, ERROR_INPUT, "the source has no __kernel function named '%s'",
                             launch->entry);
        if (!opencl_check(status, error, "can't create the kernel '%s'", launch->entry))
            return false;
        vector_push(steps, (Step){kernel, launch});
    }
    return true;
}

bool step_bind(const Step *step, const cl_mem buffers[BUFFER_COUNT], Error *error)
{
    const Launch *launch = step->launch;
    cl_uint count = 0;
    cl.GetKernelInfo(step->kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (count != launch->arguments.count)
        return error_set(error, ERROR_INPUT,
                         "'%s' has %u parameters, but the manifest's args has %zu", launch->entry,
                         count, launch->arguments.count);
    for (cl_uint i = 0; i < count; i++) {
        const cl_mem *buffer = &buffers[launch->arguments.items[i]];
        if (!opencl_check(cl.SetKernelArg(step->kernel, i, sizeof(cl_mem), buffer), error,
                          "parameter %u of '%s' doesn't take a __global pointer", i + 1,
                          launch->entry))
            return false;
    }
    return true;
}

int64_t step_bytes(const Session *session, const Step *step, cl_kernel_work_group_info what)
{
    cl_ulong value = 0;
    cl.GetKernelWorkGroupInfo(step->kernel, session->id, what, sizeof value, &value, NULL);
    return (int64_t)value;
}

int64_t step_size(const Session *session, const Step *step, cl_kernel_work_group_info what)
{
    size_t value = 0;
    cl.GetKernelWorkGroupInfo(step->kernel, session->id, what, sizeof value, &value, NULL);
    return (int64_t)value;
}

static void append_sizes(Text *text, const char *name, const int64_t *sizes, int dimensions)
{
    text_append(text, name);
    for (int axis = 0; axis < dimensions; axis++)
        text_printf(text, "%s%" PRId64, axis ? "x" : "", sizes[axis]);
}

// A kernel's own limits are only consulted after a refusal, since NVIDIA allows more than it says.
static void append_group_limit(const Session *session, const Step *step, Text *text)
{
    size_t required[3] = {0};
    cl.GetKernelWorkGroupInfo(step->kernel, session->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                              sizeof required, required, NULL);
    if (required[0])
        text_printf(text, ", where its reqd_work_group_size is %zux%zux%zu", required[0],
                    required[1], required[2]);
    else
        text_printf(text, ", where the compiled kernel allows %" PRId64 " work-items in a group",
                    step_size(session, step, CL_KERNEL_WORK_GROUP_SIZE));
}

// `event` may be NULL.
static bool step_enqueue(Session *session, const Step *step, cl_event *event, Error *error)
{
    const Launch *launch = step->launch;
    size_t global[3], local[3];
    for (int axis = 0; axis < launch->dimensions; axis++) {
        global[axis] = (size_t)launch->global[axis];
        local[axis] = (size_t)launch->local[axis];
    }
    cl_int status =
        cl.EnqueueNDRangeKernel(session->queue, step->kernel, (cl_uint)launch->dimensions, NULL,
                                global, launch->local[0] ? local : NULL, 0, NULL, event);
    if (status == CL_SUCCESS)
        return true;
    Text sizes = {0};
    append_sizes(&sizes, "global size ", launch->global, launch->dimensions);
    if (launch->local[0])
        append_sizes(&sizes, " and local size ", launch->local, launch->dimensions);
    if (status == CL_INVALID_WORK_GROUP_SIZE)
        append_group_limit(session, step, &sizes);
    opencl_check(status, error, "can't launch '%s' with %s", launch->entry, sizes.data);
    text_free(&sizes);
    return false;
}

bool steps_enqueue(Session *session, const Steps *steps, cl_event *first, cl_event *last,
                   Error *error)
{
    const Step *last_step = NULL;
    vector_each (step, steps)
        last_step = step->launch->prepares ? last_step : step;
    vector_each (step, steps) {
        if (step->launch->prepares)
            continue;
        cl_event *wanted = first ? first : step == last_step ? last : NULL;
        if (!step_enqueue(session, step, wanted, error))
            return false;
        if (first && last && step == last_step)
            cl.RetainEvent(*last = *first);
        first = NULL;
    }
    return true;
}

bool steps_run(Session *session, const Steps *steps, bool prepare, Error *error)
{
    bool ok = true;
    vector_each (step, steps) {
        cl_event event = NULL;
        if (ok && (prepare || !step->launch->prepares))
            ok =
                step_enqueue(session, step, &event, error) && session_finish(session, event, error);
        if (event)
            cl.ReleaseEvent(event);
    }
    return ok;
}

bool step_run_watched(Session *session, const Step *step, double *seconds_left, Error *error)
{
    cl_event event;
    if (!step_enqueue(session, step, &event, error))
        return false;
    cl.Flush(session->queue);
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
    return session_check_state(session, state, error);
}

void steps_free(Steps *steps)
{
    vector_each (step, steps)
        cl.ReleaseKernel(step->kernel);
    vector_free(steps);
}
