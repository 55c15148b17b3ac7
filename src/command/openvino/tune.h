// `tune`, of the plugin's kernels.
#pragma once

#include "command/command.h"

bool openvino_tune(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                   Error *error);
