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

static inline Place source_of(Place at)
{
    return place(coordinate(at, 0), coordinate(at, 1), coordinate(at, 2), coordinate(at, 3));
}

__kernel void permute(const __global input_t *input, __global output_t *output)
{
    Place at;
    if (!lanes_start(&at))
        return;
    // The innermost axis often stays where it is.
    if (ALONG(ORDER_B == 0, ORDER_F == 1, ORDER_X == 3) && LANES_ADJOIN(INPUT, LANE_OF(at)) &&
        LANE_OF(at) + WIDTH <= LANE_COUNT(OUTPUT)) {
        Place from = source_of(at);
        store_lanes(output, at, load_whole(INPUT_TYPE, input, AT(INPUT, from)));
        return;
    }
    float values[WIDTH];
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++) {
        Place from = source_of(lane_or_last(at, lane));
        values[lane] = LOAD(INPUT, input, AT(INPUT, from));
    }
    store_lanes(output, at, lanes_from_array(values));
}
