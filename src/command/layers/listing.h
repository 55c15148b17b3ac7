// The `layers` command.
#pragma once

#include "command/command.h"

bool listing_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                 Error *error);
