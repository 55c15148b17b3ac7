// A LAYER argument that is one of OpenVINO's error messages, or a file with one.
#pragma once

#include "command/command.h"

bool message_is_given(const Workspace *workspace, const Invocation *invocation);
// Adds the message's `report` to the outcome, and runs `explain_layer` on the layer that it names,
// if it names one. Other arguments go to `explain_layer` as they are.
bool message_explain(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     bool (*explain_layer)(Workspace *, const Invocation *, Outcome *, Error *),
                     Error *error);
