// A problem made concrete for one size, device and configuration.
#pragma once

#include "catalog/plan.h"
#include "problem/problem.h"

typedef struct {
    // Its `constants` define the tunables, and its program starts with those that it may use. As -D
    // options they would also change the driver's own headers, where a name such as `x` breaks the
    // build.
    Plan plan;
    MemoryPlan memory; // without positions in a block
} ProblemPlan;

// `program` is the problem's own or its reference. On failure there is nothing to free.
bool problem_plan_make(const ProblemSize *size, const ProblemProgram *program, const Device *device,
                       const Config *config, ProblemPlan *plan, Error *error);
void problem_plan_free(ProblemPlan *plan);
// global, local (null for the driver's choice) and offset.
void problem_launch_add_sizes(const Launch *launch, cJSON *object);

// Parts of it, for the rules.

// Whether the source, the options, which may be NULL, or a word of another tunable has its name.
bool problem_names_tunable(const Kernel *kernel, const char *options, const Tunable *tunable);
// Writes the value's computed parts into `bytes`, which may be NULL.
bool problem_argument_compute(Binding *binding, const ProblemArgument *argument, char *bytes,
                              Error *error);
bool problem_buffer_bytes(Binding *binding, const ProblemBuffer *buffer, int64_t *bytes,
                          Error *error);
// As a whole name. `text` may be NULL.
bool source_mentions(const char *text, const char *name);
