// Turns on a piece of hardware, so that nothing else runs on it while a kernel is timed.
#pragma once

#include "worker/wait.h"

typedef struct DeviceLock DeviceLock;

// Waits for this program's other threads and, with `among_processes`, for the user's other
// tunescopes on this machine. NULL when the wait was ended.
DeviceLock *device_lock_enter(const char *hardware, bool among_processes, const Wait *wait,
                              Error *error);
void device_lock_leave(DeviceLock *device_lock);
