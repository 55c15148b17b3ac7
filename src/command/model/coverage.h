// Which of a model's layers a cache has entries for, as clDNN or OpenVINO would look them up. Their
// keys hold layouts and padding that their own graph passes chose, which a model doesn't say, so
// each likely choice is tried and those that match are reported.
#pragma once

#include "command/workspace.h"

bool run_model_coverage(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error);
// With the cldnn catalog, adds the matches to the rows of `layers`.
void coverage_add_to_layers(const Network *network, const Selector *selector, Outcome *outcome);
