// The problem that repeats a captured launch, as JSON.
#pragma once

#include "capture/capture.h"

// "local_x", "local_y" and "local_z".
extern const char *const local_tunable_names[3];
// The dimension whose local size a tunable is, or -1.
int launch_local_axis(const CapturedLaunch *launch, const char *tunable);

// For a launch without a refusal. Unless `frees_local`, its only local size is the program's.
cJSON *launch_problem_json(const Capture *capture, const CapturedLaunch *launch, bool frees_local);
// Whether the launch is known to have left all its buffers as they were.
bool launch_changed_nothing(const Capture *capture, const CapturedLaunch *launch);
// "64x4", or "the driver's" for zeros. The caller frees it.
char *launch_format_sizes(const uint64_t sizes[3], int rank);
