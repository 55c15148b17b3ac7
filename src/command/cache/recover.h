#pragma once

#include "command/command.h"
#include "context/recovery.h"

bool recovery_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                  Error *error);
