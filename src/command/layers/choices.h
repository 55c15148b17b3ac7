// The open model's plan, which every command that shows or uses a layer's kernel follows. It is
// kept until something that it depends on changes.
#pragma once

#include "command/workspace.h"
#include "model/plan/choices.h"

// As workspace_selector, for questions about the open layer of that name. Any other name, or NULL,
// gives the plain selector.
bool workspace_layer_selector(Workspace *workspace, const char *name, Selector *selector,
                              Error *error);
// The choices under the workspace's selector; NULL without a model. It blocks if it has to plan.
ModelChoices *workspace_choices(Workspace *workspace, const Selector *selector);

// To plan without blocking. NULL if there is no need; otherwise make them, and hand them back.
ModelChoices *workspace_begin_choices(Workspace *workspace, const Selector *selector);
void workspace_keep_choices(Workspace *workspace, ModelChoices *choices);
// The same as a job that comes before a command, or NULL.
Job *workspace_planning_job(Workspace *workspace);
