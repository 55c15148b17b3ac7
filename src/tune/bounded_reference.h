// A layer's reference, for a run whose budget may end first.
#pragma once

#include "exec/problem.h"

// As problem_new with the default seed, but an aborted wait also ends the computation itself.
Problem *bounded_reference_new(const Layer *layer, const Wait *wait, Error *error);
