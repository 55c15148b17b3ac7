// A layer gives NaN for an integer that it can't hold, or for an index outside its axis. A later
// comparison could hide that, so a run looks at these where they arise.
#pragma once

#include "model/network.h"

// `values` has the elements of the layer's output, which is i32.
bool integer_check_output(const Step *step, const float *values, Error *error);
// `indices` has those of a gather's second input.
bool integer_check_indices(const Step *step, const float *indices, Error *error);
