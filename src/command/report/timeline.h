// The rows in the order that they run, made from the results of `layers` and `model plan`.
#pragma once

#include "command/job.h"

// On a job's thread, as subcommand_run. `listing` is the result of `layers`.
bool timeline_describe(Workspace *workspace, Task *task, const cJSON *listing, Outcome *outcome,
                       Error *error);
