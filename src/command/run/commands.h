// The commands that run a layer's kernel, or show what would run.
#pragma once

#include "command/command.h"

bool bench_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error);
bool configs_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                 Error *error);
bool inspect_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                 Error *error);
bool export_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error);
