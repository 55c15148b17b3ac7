// `race`, for the handlers of each kind of row.
#pragma once

#include "command/command.h"
#include "context/times/race_job.h"

bool race_start(Workspace *workspace, const Invocation *invocation, RacePreparation *prepare,
                Outcome *outcome, Error *error);
