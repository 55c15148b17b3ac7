// The built-in models. Their weights are drawn from a seed, so they need no file.
#pragma once

#include "model/graph.h"

extern const Names example_model_names; // "example:vit"

bool example_is_model(const char *path);
bool example_build(const char *path, Graph *graph, Error *error);
