// What ends a blocking call early. A zeroed one never does.
#pragma once

#include "base/task.h"

typedef struct {
    Task *task;
    int abort_descriptor; // ends the call once it is readable; 0 for none
    double deadline;      // by clock_now; 0 for none
} Wait;

// Returns false, with an ERROR_INTERRUPTED, once the task is cancelled, the call is aborted or the
// deadline has passed.
bool wait_continue(const Wait *wait, Error *error);

// Renumbers a descriptor that is 0, 1 or 2, as a new one is in a program that has closed its
// standard streams. The result is closed on exec; -1 stays -1.
int descriptor_above_streams(int descriptor);
