// What commands say about the open model.
#pragma once

#include "command/workspace.h"
#include "model/model.h"

// Refuses when what is open is not a model.
bool require_model(const Workspace *workspace, Error *error);
// Its path, format, inputs, outputs and counts, with the nodes that are unsupported.
void describe_model(const Model *model, Outcome *outcome);
// Adds to the rows of `layers` what the model knows of them.
// `selector` is NULL when there is no device.
void describe_model_layers(const Model *model, const Selector *selector, Outcome *outcome);
// A list of sizes.
void describe_shape(cJSON *object, const char *name, const Shape *shape);
