#include "ui/tui/views/planner.h"

#include <poll.h>

// Most models take less, and their rows then change in the same frame as the rest.
enum { BRIEF_WAIT_MS = 40 };

static void plan(Task *task, void *choices)
{
    model_choices_make(choices, task, IGNORE_ERROR);
}

static void end_task(Planner *planner, Context *context)
{
    bool whole = !task_cancelled(planner->task);
    task_free(planner->task);
    if (whole)
        context_keep_choices(context, planner->choices);
    else
        model_choices_release(planner->choices);
    *planner = (Planner){0};
}

static bool has_ended(const Planner *planner, int wait_ms)
{
    poll(&(struct pollfd){task_descriptor(planner->task), POLLIN, 0}, 1, wait_ms);
    return task_serve(planner->task, &(Strings){0});
}

bool planner_update(Planner *planner, Context *context, const Selector *selector, bool waits)
{
    if (planner->task) {
        if (!model_choices_match(planner->choices, context->model, selector))
            task_cancel(planner->task);
        if (!has_ended(planner, 0))
            return false;
        end_task(planner, context);
    }
    if (!(planner->choices = context_begin_choices(context, selector)))
        return true;
    planner->task = task_start(plan, planner->choices);
    if (!has_ended(planner, waits ? BRIEF_WAIT_MS : 0))
        return false;
    end_task(planner, context);
    return true;
}

int planner_descriptor(const Planner *planner)
{
    return planner->task ? task_descriptor(planner->task) : -1;
}

void planner_stop(Planner *planner)
{
    if (!planner->task)
        return;
    task_cancel(planner->task);
    while (!has_ended(planner, -1))
        continue;
    end_task(planner, NULL);
}
