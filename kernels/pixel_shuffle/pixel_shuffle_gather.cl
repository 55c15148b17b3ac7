// Moves features into blocks of pixels, or back, between any two layouts.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "lanes.cl"

#define AREA (SHUFFLE_BLOCK_Y * SHUFFLE_BLOCK_X)

// Unsigned, so that the compiler shares the divisions between lanes.
static inline int source_index(Place at)
{
    uint f = at.f, y = at.y, x = at.x;
    if (SHUFFLE_INVERSE) {
        uint pixel = SHUFFLE_BLOCKS_FIRST ? f / INPUT_F : f % AREA;
        f = SHUFFLE_BLOCKS_FIRST ? f % INPUT_F : f / AREA;
        y = y * SHUFFLE_BLOCK_Y + pixel / SHUFFLE_BLOCK_X;
        x = x * SHUFFLE_BLOCK_X + pixel % SHUFFLE_BLOCK_X;
    } else {
        uint pixel = y % SHUFFLE_BLOCK_Y * SHUFFLE_BLOCK_X + x % SHUFFLE_BLOCK_X;
        f = SHUFFLE_BLOCKS_FIRST ? pixel * OUTPUT_F + f : f * AREA + pixel;
        y /= SHUFFLE_BLOCK_Y;
        x /= SHUFFLE_BLOCK_X;
    }
    return INDEX_OF(INPUT, at.b, (int)f, (int)y, (int)x);
}

// Along a row, the lanes that are a block apart come from neighbouring pixels of one feature.
#define PERIOD (WALK == LAYOUT_BFYX && !SHUFFLE_INVERSE ? SHUFFLE_BLOCK_X : WIDTH)

__kernel void pixel_shuffle(const __global input_t *input, __global output_t *output)
{
    Place at;
    if (!lanes_start(&at))
        return;
    float values[WIDTH];
    if (LANE_COUNT(OUTPUT) % WIDTH == 0 || LANE_OF(at) + WIDTH <= LANE_COUNT(OUTPUT)) {
#pragma unroll
        for (int lane = 0; lane < WIDTH; lane++) {
            const __global input_t *first = input + source_index(lane_moved(at, lane % PERIOD));
            values[lane] = LOAD(INPUT, first, lane / PERIOD * INPUT_PITCH_X);
        }
    } else {
#pragma unroll
        for (int lane = 0; lane < WIDTH; lane++)
            values[lane] = LOAD(INPUT, input, source_index(lane_or_last(at, lane)));
    }
    store_lanes(output, at, lanes_from_array(values));
}
