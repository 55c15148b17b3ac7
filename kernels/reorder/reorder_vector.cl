// Copies a tensor into another layout, type or padding. Between layouts it walks in blocks of 16
// features, which keeps both the reads and the writes of neighbouring work-items close together.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "lanes.cl"

DEFINE_LOAD_LANES(load_input, INPUT, 1)

__kernel void reorder(const __global input_t *input, __global output_t *output)
{
    Place at;
    if (lanes_start(&at))
        store_lanes(output, at, load_input(input, at, 0));
}
