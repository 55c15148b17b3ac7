// Follows the samples of a batch that isn't the file's through the layers. Element i of a flow
// belongs to sample i / stride % samples, which no change of shape affects.
#pragma once

#include "model/lower/lowering.h"

// The axis that tells the samples apart, or NOWHERE if they run across two.
int samples_find_axis(const Shape *shape, int64_t stride, int64_t samples);
// The stride in the step's output: 0 if no input has samples. Where an element would come from
// several samples, or from another's place, it sets the lowering's `mixed`.
int64_t samples_follow(Lowering *lowering, const Step *step);
