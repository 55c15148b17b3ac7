// Finds this machine's devices. Each driver is loaded by a worker of its own, so one that is
// broken, hangs or crashes hides no other's devices.
#pragma once

#include "device/device.h"
#include "exec/wait.h"

typedef struct {
    DeviceList devices; // numbered in order
    Strings problems;   // a line for each driver that gave no device
} Discovery;

// Fails only when it is cancelled or no process can be started. Free the result either way.
bool discovery_run(Discovery *discovery, const Wait *wait, Error *error);
void discovery_free(Discovery *discovery);
