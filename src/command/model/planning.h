// Plans the open model from a job. Each schedule is made with the selector of that moment.
#pragma once

#include "command/workspace.h"
#include "model/model.h"
#include "model/plan/schedule.h"

typedef struct {
    Workspace *workspace;
    Model *model;
    const Device *device;
    const Network *network; // the model's, unless the job replaces it
    LayerList overrides;    // the open layers, whose layouts the user may have set
    Schedule schedule;
    Strings passed_over; // sentences on what the schedule would have had otherwise
} Planning;

// On the main thread. Free it there, after a failure too.
bool planning_begin(Planning *planning, Workspace *workspace, Error *error);
void planning_free(Planning *planning);

// On the job's thread.
void planning_use_network(Planning *planning, const Network *network);
// Replaces the schedule.
bool planning_schedule(Planning *planning, Task *task, Error *error);

// Describes the schedule: layers[], reorders[] and memory. The status is STATUS_NO when some layer
// has no kernel.
void planning_report(const Planning *planning, Outcome *outcome);
