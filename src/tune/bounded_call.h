// Long work on the host watches only its task, and a run's budget may end first.
#pragma once

#include "worker/wait.h"

typedef void BoundedWork(Task *task, void *context);

// Does the work with a task of its own, which is cancelled when the wait ends.
// The work's notes go to the wait's task.
void bounded_call(BoundedWork *work, void *context, const Wait *wait);
