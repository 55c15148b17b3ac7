#pragma once

#include "command/model/planning.h"

// On the job's thread, before an inference: verifies the users' kernels in the schedule, and plans
// again until none fails. The timeout is for one launch.
bool planning_verify(Planning *planning, double timeout_seconds, Task *task, Error *error);
