// Builds programs, remembers the latest, and launches their kernels.
#pragma once

#include "catalog/plan.h"
#include "exec/serve/session.h"

typedef struct {
    cl_kernel kernel; // with its arguments set
    const Launch *launch;
} Step;

typedef VECTOR(Step) Steps;

// The session owns the program, and may drop it at the next build; kernels keep it alive. Appends
// the build log to `log`, which may be NULL.
cl_program program_build(Session *session, const char *source, const char *options, Text *log,
                         Error *error);
void programs_free(Session *session);

// Adds a step for each of the plan's launches, which must outlive them.
bool steps_create(Session *session, const Plan *plan, Steps *steps, Text *log, Error *error);
// `buffers` is indexed by BufferId, with NULL for those that the layer lacks.
bool step_bind(const Step *step, const cl_mem buffers[BUFFER_COUNT], Error *error);
// `event` may be NULL.
bool step_enqueue(Session *session, const Step *step, cl_event *event, Error *error);
// Queues, without waiting, the steps that prepare.
bool steps_prepare(Session *session, const Steps *steps, Error *error);
// Queues the others once. `first` and `last` may be NULL; they get events to release.
bool steps_enqueue(Session *session, const Steps *steps, cl_event *first, cl_event *last,
                   Error *error);
// Runs one step. Some drivers compile at a first launch, so only the time that it is seen running
// comes off `seconds_left`. When that is used up this returns, with the step still running.
bool step_run_watched(Session *session, const Step *step, double *seconds_left, Error *error);
void steps_free(Steps *steps);
