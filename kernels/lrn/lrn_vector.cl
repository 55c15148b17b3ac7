// Divides each element by a power of the squares around it: across features, or in y and x.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "lanes.cl"

#define WINDOW_F (MODE == MODE_ACROSS ? LRN_SIZE : 1)
#define WINDOW_SIDE (MODE == MODE_ACROSS ? 1 : LRN_SIZE)

DEFINE_LOAD_LANES(load_input, INPUT, 1)

#if MODE == MODE_ACROSS && ALONG(0, 1, 0) && WIDTH > 1 && LRN_SIZE / 2 <= WIDTH
// The window slides along the lanes, so this vector and its two neighbours hold all of it.
static inline lanes_t sum_of_squares(const __global input_t *input, Place at)
{
    float strip[3 * WIDTH];
#pragma unroll
    for (int vector = 0; vector < 3; vector++) {
        lanes_t lanes = load_input(input, lane_moved(at, (vector - 1) * WIDTH), 0);
        lanes_to_array(lanes * lanes, strip + vector * WIDTH);
    }
    lanes_t squares = 0;
#pragma unroll
    for (int f = -(LRN_SIZE - 1) / 2; f <= LRN_SIZE / 2; f++)
        squares += lanes_from_array(strip + WIDTH + f);
    return squares;
}
#else
static inline lanes_t sum_of_squares(const __global input_t *input, Place at)
{
    lanes_t squares = 0;
    for (int f = -(WINDOW_F - 1) / 2; f <= WINDOW_F / 2; f++) {
        for (int y = -(WINDOW_SIDE - 1) / 2; y <= WINDOW_SIDE / 2; y++) {
            for (int x = -(WINDOW_SIDE - 1) / 2; x <= WINDOW_SIDE / 2; x++) {
                lanes_t lanes = load_input(input, place_sum(at, place(0, f, y, x)), 0);
                squares += lanes * lanes;
            }
        }
    }
    return squares;
}
#endif

__kernel void normalize_locally(const __global input_t *input, __global output_t *output)
{
    Place at;
    if (!lanes_start(&at))
        return;
    lanes_t squares = sum_of_squares(input, at);
    lanes_t base = LRN_OFFSET + LRN_ALPHA / ((float)WINDOW_F * WINDOW_SIDE * WINDOW_SIDE) * squares;
    // The usual exponent needs no logarithm.
    lanes_t factor = LRN_BETA == 0.75f ? rsqrt(base * sqrt(base)) : pow(base, (lanes_t)(-LRN_BETA));
    store_lanes(output, at, load_input(input, at, 0) * factor);
}
