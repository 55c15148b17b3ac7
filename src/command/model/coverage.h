// `model coverage`: see model/coverage.h.
#pragma once

#include "command/workspace.h"

bool run_model_coverage(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error);
// With the cldnn catalog, adds the matches to the rows of `layers`.
void coverage_add_to_layers(const Network *network, const Selector *selector, Outcome *outcome);
