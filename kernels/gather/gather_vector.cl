// Takes entries along an axis. A negative position counts from the end, and one outside the axis
// reads nothing and gives NaN.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "broadcast.cl"

#define ENTRIES (AXIS == 0 ? INPUT_B : AXIS == 1 ? INPUT_F : AXIS == 2 ? INPUT_Y : INPUT_X)
#define LANES_SHARE_POSITION (AXIS != ALONG(0, 1, 3) && LANE_COUNT(INPUT2) == 1)

DEFINE_LOAD_BROADCAST(load_input, INPUT)

// Moves a place of the output to the entry that it takes, if there is one.
static inline bool find_entry(const __global int *positions, Place *at)
{
    Place own = REPEATED_PLACE(INPUT2, *at);
    int position = positions[AT(INPUT2, own)];
    position += position < 0 ? ENTRIES : 0;
    *at = place(AXIS == 0 ? position : at->b, AXIS == 1 ? position : at->f,
                AXIS == 2 ? position : at->y, AXIS == 3 ? position : at->x);
    return within(position, ENTRIES);
}

static inline lanes_t take(const __global void *input, const __global int *positions, Place at)
{
    if (LANES_SHARE_POSITION)
        return find_entry(positions, &at) ? load_input(input, at) : (lanes_t)NAN;
    float values[WIDTH];
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++) {
        Place to = lane_or_last(at, lane);
        bool found = find_entry(positions, &to);
        Place from = REPEATED_PLACE(INPUT, to);
        values[lane] = found ? LOAD(INPUT, input, AT(INPUT, from)) : NAN;
    }
    return lanes_from_array(values);
}

__kernel void gather(const __global input_t *input, const __global int *positions,
                     __global output_t *output)
{
    Place at;
    if (lanes_start(&at))
        store_lanes(output, at, take(input, positions, at));
}
