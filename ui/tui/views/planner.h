// Plans the open model on a thread, so that the keys are answered meanwhile.
#pragma once

#include "context/context.h"
#include "context/model/model_plan.h"

typedef struct {
    Task *task; // NULL unless it is planning
    ModelChoices *choices;
} Planner;

// Starts or follows the planning. Returns whether the context's choices are up to date. It `waits`
// briefly for a plan that it starts.
bool planner_update(Planner *planner, Context *context, const Selector *selector, bool waits);
// Readable when planner_update has something to do; or -1.
int planner_descriptor(const Planner *planner);
void planner_stop(Planner *planner);
