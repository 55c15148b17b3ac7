// Finds this machine's devices. Each driver is loaded by a worker of its own, so one that is
// broken, hangs or crashes hides no other's devices.
#pragma once

#include "device/device.h"
#include "device/drivers.h"
#include "worker/wait.h"

typedef struct {
    const char *loader; // its path; NULL when there is none
    DeviceList devices; // numbered in order
    DriverProblems problems;
} Discovery;

// Fails only when it is cancelled, a TUNESCOPE_ variable is wrong, or no process can be started.
// Free the result either way.
bool discovery_run(Discovery *discovery, const Wait *wait, Error *error);
void discovery_free(Discovery *discovery);
