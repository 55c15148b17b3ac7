// What ends a blocking call early. A zeroed one never does.
#pragma once

#include "base/task.h"

typedef struct {
    Task *task;
    int abort_descriptor; // ends the call once it is readable; 0 for none
} Wait;

// Returns false, with an ERROR_INTERRUPTED, once the task is cancelled or the call is aborted.
bool wait_continue(const Wait *wait, Error *error);
