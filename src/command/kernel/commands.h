// The commands for writing a kernel: `kernel new` and `kernel check`.
#pragma once

#include "command/command.h"

bool kernel_new_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error);
bool kernel_check_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error);
