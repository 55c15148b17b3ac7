// What commands say about the open model.
#pragma once

#include "command/workspace.h"
#include "context/model/model_run.h"

// Its path, format, inputs, outputs and counts, with the nodes that are unsupported.
void describe_model(const Model *model, Outcome *outcome);
// Adds to the rows of `layers` what the model knows of them.
// `selector` is NULL when there is no device.
void describe_model_layers(const Model *model, const Selector *selector, Outcome *outcome);
// The schedule: layers[], reorders[] and memory. The status is STATUS_NO when some layer has no
// kernel.
void describe_plan(const Planning *planning, Outcome *outcome);
// Adds outputs[], `matches` and `max_error`, which are null when nothing is expected.
void describe_outputs(const ModelRun *run, Outcome *outcome);
// With the cldnn catalog, adds the cache's matches to the rows of `layers`.
void describe_coverage(const Network *network, const Selector *selector, Outcome *outcome);
