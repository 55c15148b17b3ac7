// Exchanges axes: each output axis takes the input axis that the order names.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "lanes.cl"

// The coordinate along an input axis, 0 to 3, of the output at `at`.
static inline int coordinate(Place at, int axis)
{
    return ORDER_B == axis ? at.b : ORDER_F == axis ? at.f : ORDER_Y == axis ? at.y : at.x;
}

__kernel void permute(const __global input_t *input, __global output_t *output)
{
    Place at;
    if (!lanes_start(&at))
        return;
    float values[WIDTH];
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++) {
        Place to = lane_or_last(at, lane);
        Place from =
            place(coordinate(to, 0), coordinate(to, 1), coordinate(to, 2), coordinate(to, 3));
        values[lane] = LOAD(INPUT, input, AT(INPUT, from));
    }
    store_lanes(output, at, lanes_from_array(values));
}
