// The commands that work on a whole model.
#pragma once

#include "command/command.h"

bool run_model(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error);
bool run_model_coverage(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error);
