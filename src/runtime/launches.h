// A plan's launches on the device: their kernels, their arguments, and the ways to run them.
#pragma once

#include "catalog/plan.h"
#include "runtime/runtime.h"

typedef struct {
    cl_kernel kernel;
    const Launch *launch;
} BuiltLaunch;

typedef VECTOR(BuiltLaunch) BuiltPlan;

#define MISSING_ENTRY "the source has no __kernel function named '%s'"

// Where a command is queued, and what it waits for.
typedef struct {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list; // NULL when there are none
} QueuePlace;

// Builds the plan's program, and adds a kernel for each of its launches, which must outlive them.
bool built_plan_create(Runtime *runtime, const Plan *plan, BuiltPlan *built, Text *log,
                       Error *error);
// Sets every argument. `buffers` is indexed by BufferId, with NULL for those that the layer lacks.
bool built_plan_bind(const BuiltPlan *plan, const cl_mem buffers[BUFFER_COUNT], Error *error);
// Runs the launches one at a time, and checks how each ended. Those that prepare run only with
// `prepare`.
bool built_plan_run(Runtime *runtime, const BuiltPlan *plan, bool prepare, Error *error);
// Queues, without waiting, those that don't prepare. `first` and `last` may be NULL; they get
// events to release.
bool built_plan_enqueue(Runtime *runtime, const BuiltPlan *plan, cl_event *first, cl_event *last,
                        Error *error);
void built_plan_free(BuiltPlan *plan);

// What clGetKernelWorkGroupInfo gives as a cl_ulong, and as a size_t; 0 when it fails.
int64_t launch_query_bytes(const Runtime *runtime, const BuiltLaunch *built,
                           cl_kernel_work_group_info what);
int64_t launch_query_size(const Runtime *runtime, const BuiltLaunch *built,
                          cl_kernel_work_group_info what);
// On any queue of the runtime's context and device. `event` may be NULL.
bool launch_enqueue(const Runtime *runtime, const BuiltLaunch *built, const QueuePlace *place,
                    cl_event *event, Error *error);
// Runs one launch. Some drivers compile at a first launch, so only the time that it is seen running
// comes off `seconds_left`. When that is used up this returns, with the launch still running.
bool launch_run_watched(Runtime *runtime, const BuiltLaunch *built, double *seconds_left,
                        Error *error);
