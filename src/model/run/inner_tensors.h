// The tensors inside a model that a run's TENSOR=FILE arguments name.
#pragma once

#include "model/graph.h"

// Adds those that aren't outputs of the graph to `names`, and refuses a name that is no tensor's.
// The files are to be written, or else read.
bool inner_tensors_find(const Graph *graph, const Strings *files, bool written, Strings *names,
                        Error *error);
