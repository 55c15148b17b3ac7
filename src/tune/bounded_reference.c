#include "tune/bounded_reference.h"

#include <poll.h>

enum { CHECK_MILLISECONDS = 10 };

typedef struct {
    const Layer *layer;
    Problem *problem;
    Error *error;
} Computation;

static void compute(Task *task, void *context)
{
    Computation *computation = context;
    computation->problem =
        problem_new(computation->layer, PROBLEM_DEFAULT_SEED, &(Wait){task}, computation->error);
}

// The references watch only their task, so this one gets a task of its own.
Problem *bounded_reference_new(const Layer *layer, const Wait *wait, Error *error)
{
    Computation computation = {layer, NULL, error};
    Task *task = task_start(compute, &computation);
    Strings notes = {0};
    while (!task_serve(task, &notes)) {
        if (!wait_continue(wait, &(Error){0}))
            task_cancel(task);
        poll(&(struct pollfd){task_descriptor(task), POLLIN, 0}, 1, CHECK_MILLISECONDS);
    }
    strings_free(&notes);
    task_free(task);
    return computation.problem;
}
