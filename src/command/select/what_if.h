// The `what-if` command.
#pragma once

#include "command/command.h"

bool what_if_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                 Error *error);
