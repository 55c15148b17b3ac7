// The commands about devices.
#pragma once

#include "command/command.h"

bool doctor_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error);
