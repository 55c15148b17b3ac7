#include "worker/wait.h"

#include <poll.h>

bool wait_continue(const Wait *wait, Error *error)
{
    struct pollfd aborted = {wait->abort_descriptor, POLLIN, 0};
    if (wait->abort_descriptor && poll(&aborted, 1, 0) > 0)
        return error_set(error, ERROR_INTERRUPTED, "interrupted");
    return task_continue(wait->task, error);
}
