// The largest or the average value of each window. A window that meets no element gives 0.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "lanes.cl"

DEFINE_LOAD_LANES(load_input, INPUT, ALONG(1, 1, STRIDE_X))

// How many of a window's rows or columns count in its average.
static inline int taps_counted(int first, int taps, int dilation, int size, int pad_after)
{
    int count = 0;
    for (int tap = 0, at = first; tap < taps; tap++, at += dilation)
        count += MODE == MODE_AVG_PADDED ? at < size + pad_after : within(at, size);
    return count;
}

static inline lanes_t elements_counted(int top, int left)
{
    int rows = taps_counted(top, K_Y, DILATION_Y, INPUT_Y, PAD_BOTTOM);
    float counts[WIDTH];
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++)
        counts[lane] = rows * taps_counted(left + ALONG(0, 0, lane * STRIDE_X), K_X, DILATION_X,
                                           INPUT_X, PAD_RIGHT);
    return lanes_from_array(counts);
}

__kernel void pool(const __global input_t *input, __global output_t *output)
{
    Place at;
    if (!lanes_start(&at))
        return;
    int top = at.y * STRIDE_Y - PAD_TOP, left = at.x * STRIDE_X - PAD_LEFT;
    const float neutral = MODE == MODE_MAX ? -INFINITY : 0;
    lanes_t result = neutral;
    for (int row = 0; row < K_Y; row++) {
        for (int column = 0; column < K_X; column++) {
            Place from = place(at.b, at.f, top + row * DILATION_Y, left + column * DILATION_X);
            lanes_t lanes = load_input(input, from, neutral);
            result = MODE == MODE_MAX ? max(result, lanes) : result + lanes;
        }
    }
    if (MODE != MODE_MAX)
        result /= max(elements_counted(top, left), 1.0f);
    else if (DILATION_Y > 1 || DILATION_X > 1) // Only then can a window step over the input.
        result = elements_counted(top, left) > 0.0f ? result : (lanes_t)0;
    store_lanes(output, at, result);
}
