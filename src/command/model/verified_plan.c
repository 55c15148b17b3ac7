#include "command/model/verified_plan.h"

#include "select/passed_over.h"
#include "tune/choice_check.h"

static bool check_schedule(ChoiceCheck *check, const Schedule *schedule, Error *error)
{
    VECTOR(Choice) choices = {0};
    vector_each (placement, &schedule->placements)
        if (!schedule->unusable.count && choice_check_applies(&placement->choice))
            vector_push(&choices, placement->choice);
    bool ok = choice_check_run(check, choices.items, choices.count, error);
    vector_free(&choices);
    return ok;
}

bool planning_verify(Planning *planning, double timeout_seconds, Task *task, Error *error)
{
    ChoiceCheck check = {planning->device, timeout_seconds, task};
    bool ok = check_schedule(&check, &planning->schedule, error);
    while (ok && check.rejected)
        ok = planning_schedule(planning, task, error) &&
             check_schedule(&check, &planning->schedule, error);
    vector_each (rejection, &check.rejections)
        passed_over_add(&planning->passed_over, xstrdup(*rejection));
    choice_check_free(&check);
    return ok;
}
