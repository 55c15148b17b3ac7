// A plan's launches on the device: their kernels, their arguments, and the ways to run them.
#pragma once

#include "catalog/plan.h"
#include "worker/serve/session.h"

typedef struct {
    cl_kernel kernel; // with its arguments set
    const Launch *launch;
} Step;

typedef VECTOR(Step) Steps;

// Adds a step for each of the plan's launches, which must outlive them.
bool steps_create(Session *session, const Plan *plan, Steps *steps, Text *log, Error *error);
// `buffers` is indexed by BufferId, with NULL for those that the layer lacks.
bool step_bind(const Step *step, const cl_mem buffers[BUFFER_COUNT], Error *error);
// What clGetKernelWorkGroupInfo gives as a cl_ulong, and as a size_t; 0 when it fails.
int64_t step_bytes(const Session *session, const Step *step, cl_kernel_work_group_info what);
int64_t step_size(const Session *session, const Step *step, cl_kernel_work_group_info what);

// Runs them one at a time, and checks how each ended. Those that prepare run only with `prepare`.
bool steps_run(Session *session, const Steps *steps, bool prepare, Error *error);
// Queues, without waiting, those that don't prepare. `first` and `last` may be NULL; they get
// events to release.
bool steps_enqueue(Session *session, const Steps *steps, cl_event *first, cl_event *last,
                   Error *error);
// Runs one step. Some drivers compile at a first launch, so only the time that it is seen running
// comes off `seconds_left`. When that is used up this returns, with the step still running.
bool step_run_watched(Session *session, const Step *step, double *seconds_left, Error *error);
void steps_free(Steps *steps);
