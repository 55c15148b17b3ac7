// The best that is known of how long a kernel takes on the current device; 0 when nothing is.
#pragma once

#include "command/workspace.h"

// What `bench` last measured for that very configuration, else what the cache says.
double times_of_choice(const Workspace *workspace, const Choice *choice);
// The same, else what the latest `run` of the model measured for the layer of that name.
double times_of_layer(const Workspace *workspace, const char *name, const Choice *choice);
// What `bench` last measured, else the kernel's best in the latest tuning.
double times_of_kernel(const Workspace *workspace, const Verdict *verdict);
