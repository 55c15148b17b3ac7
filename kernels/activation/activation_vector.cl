// Applies the activation to each element.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "lanes.cl"

DEFINE_LOAD_LANES(load_input, INPUT, 1)

__kernel void activate(const __global input_t *input, __global output_t *output)
{
    Place at;
    if (lanes_start(&at))
        store_lanes(output, at, load_input(input, at, 0));
}
