// Compiling for an Intel or AMD GPU that isn't here, with ocloc or clang from PATH.
#pragma once

#include "catalog/plan.h"
#include "worker/wait.h"

typedef struct {
    Text log;
    cJSON *resources; // a row for each launch; NULL unless it compiled
} OfflineBuild;

// The program that compiles for the device, or NULL if none is known.
const char *offline_compiler_name(const Device *device);
// Fails when that is missing, can't compile the plan, or takes longer than `timeout` seconds.
bool offline_compile(const Device *device, const Plan *plan, double timeout, Task *task,
                     OfflineBuild *build, Error *error);
void offline_build_free(OfflineBuild *build);
