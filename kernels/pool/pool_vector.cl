// The largest or the average value of each window. A window that meets no element gives 0.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "lanes.cl"

#define NEUTRAL (MODE == MODE_MAX ? -INFINITY : 0.0f)

// Along a row, the lanes' windows lie in a strip of whole vectors that starts STRIP_LEAD earlier.
#define STRIP_LEAD ((WIDTH - PAD_LEFT % WIDTH) % WIDTH)
#define STRIP_VECTORS ((STRIP_LEAD + (WIDTH - 1) * STRIDE_X + (K_X - 1) * DILATION_X) / WIDTH + 1)

static inline lanes_t pooled(lanes_t a, lanes_t b)
{
    return MODE == MODE_MAX ? LARGER(a, b) : a + b;
}

#if WALK == LAYOUT_BFYX && WIDTH > 1 && STRIP_VECTORS <= 6
DEFINE_LOAD_LANES(load_input, INPUT, 1)

// Pools the strip's rows as vectors first, so that lanes are picked apart only once.
static inline lanes_t pool_windows(const __global input_t *input, Place corner)
{
    float strip[STRIP_VECTORS * WIDTH];
#pragma unroll
    for (int vector = 0; vector < STRIP_VECTORS; vector++) {
        lanes_t lanes = NEUTRAL;
        for (int row = 0; row < K_Y; row++) {
            Place offset = place(0, 0, row * DILATION_Y, vector * WIDTH - STRIP_LEAD);
            lanes = pooled(lanes, load_input(input, place_sum(corner, offset), NEUTRAL));
        }
        lanes_to_array(lanes, strip + vector * WIDTH);
    }
    lanes_t result = NEUTRAL;
#pragma unroll
    for (int column = 0; column < K_X; column++) {
        float values[WIDTH];
#pragma unroll
        for (int lane = 0; lane < WIDTH; lane++)
            values[lane] = strip[STRIP_LEAD + lane * STRIDE_X + column * DILATION_X];
        result = pooled(result, lanes_from_array(values));
    }
    return result;
}
#else
DEFINE_LOAD_LANES(load_input, INPUT, ALONG(1, 1, STRIDE_X))

static inline lanes_t pool_windows(const __global input_t *input, Place corner)
{
    lanes_t result = NEUTRAL;
    for (int row = 0; row < K_Y; row++) {
        for (int column = 0; column < K_X; column++) {
            Place offset = place(0, 0, row * DILATION_Y, column * DILATION_X);
            result = pooled(result, load_input(input, place_sum(corner, offset), NEUTRAL));
        }
    }
    return result;
}
#endif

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
    lanes_t result = pool_windows(input, place(at.b, at.f, top, left));
    if (MODE != MODE_MAX)
        result /= max(elements_counted(top, left), 1.0f);
    else if (DILATION_Y > 1 || DILATION_X > 1) // Only then can a window step over the input.
        result = elements_counted(top, left) > 0.0f ? result : (lanes_t)0;
    store_lanes(output, at, result);
}
