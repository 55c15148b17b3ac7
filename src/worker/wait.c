#include "worker/wait.h"

#include "base/clock.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

bool wait_continue(const Wait *wait, Error *error)
{
    struct pollfd aborted = {wait->abort_descriptor, POLLIN, 0};
    if ((wait->abort_descriptor && poll(&aborted, 1, 0) > 0) ||
        (wait->deadline > 0 && clock_now() >= wait->deadline))
        return error_set(error, ERROR_INTERRUPTED, "interrupted");
    return task_continue(wait->task, error);
}

int descriptor_above_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}
