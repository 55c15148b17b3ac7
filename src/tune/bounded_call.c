#include "tune/bounded_call.h"

#include <poll.h>

enum { CHECK_MILLISECONDS = 10 };

void bounded_call(BoundedWork *work, void *context, const Wait *wait)
{
    Task *task = task_start(work, context);
    for (bool ended = false; !ended;) {
        if (!wait_continue(wait, IGNORE_ERROR))
            task_cancel(task);
        poll(&(struct pollfd){task_descriptor(task), POLLIN, 0}, 1, CHECK_MILLISECONDS);
        SCOPED_STRINGS Strings notes = {0};
        ended = task_serve(task, &notes);
        vector_each (note, &notes)
            task_note(wait->task, "%s", *note);
    }
    task_free(task);
}
