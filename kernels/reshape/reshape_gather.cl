// Gives the elements, counted in b, f, y, x order, another shape.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "lanes.cl"

DEFINE_LOAD_LANES(load_input, INPUT, 1)

static inline lanes_t gather(const __global input_t *input, Place at)
{
    float values[WIDTH];
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++) {
        Place to = lane_or_last(at, lane);
        int position = ((to.b * OUTPUT_F + to.f) * OUTPUT_Y + to.y) * OUTPUT_X + to.x;
        Place from = place_numbered(position, SIZE_OF(INPUT), LAYOUT_BFYX);
        values[lane] = LOAD(INPUT, input, AT(INPUT, from));
    }
    return lanes_from_array(values);
}

__kernel void reshape(const __global input_t *input, __global output_t *output)
{
    Place at;
    if (lanes_start(&at))
        store_lanes(output, at, WALK == WALK_FLAT ? load_input(input, at, 0) : gather(input, at));
}
