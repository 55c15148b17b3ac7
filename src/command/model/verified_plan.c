#include "command/model/verified_plan.h"

#include "measure/verify_choices.h"
#include "select/passed_over.h"

static bool check_schedule(ChoiceVerifier *check, const Schedule *schedule, Error *error)
{
    VECTOR(Choice) choices = {0};
    vector_each (placement, &schedule->placements)
        if (!schedule->unusable.count && choice_needs_verifying(&placement->choice))
            vector_push(&choices, placement->choice);
    bool ok = verify_choices(check, choices.items, choices.count, error);
    vector_free(&choices);
    return ok;
}

bool planning_verify(Planning *planning, double timeout_seconds, Task *task, Error *error)
{
    ChoiceVerifier check = {planning->device, timeout_seconds, task};
    bool ok = check_schedule(&check, &planning->schedule, error);
    while (ok && check.rejected)
        ok = planning_schedule(planning, task, error) &&
             check_schedule(&check, &planning->schedule, error);
    vector_each (rejection, &check.rejections)
        passed_over_add(&planning->passed_over, xstrdup(*rejection));
    choice_verifier_free(&check);
    return ok;
}
