// Finds the input of an output pixel and a tap. A tap that meets no input reads zeros from a
// scratch buffer instead, so the loop over features has no test. The manifest's value LEAVES_BUFFER
// says whether there are such taps.
#include "cpu_vector.cl"

// Where a pixel's first tap lies. If transposed, that is in an input spread out by the stride, and
// the index is the image's.
typedef struct {
    int index, y, x;
} window_t;

// Pixels are counted through the whole output, in b, y, x order.
INLINE int image_of(uint pixel)
{
    return OUTPUT_B == 1 ? 0 : pixel / OUTPUT_PLANE;
}

INLINE window_t window_of(uint pixel)
{
    // Where each row of windows carries on from the one before, they count as one long row.
    const bool one_row =
        !LEAVES_BUFFER && STRIDE_Y * INPUT_PITCH_Y == OUTPUT_X * STRIDE_X * INPUT_PITCH_X;
    const int b = image_of(pixel), image = INPUT_OFFSET + b * INPUT_PITCH_B;
    const uint at = pixel - b * OUTPUT_PLANE;
    const int row = one_row ? 0 : at / OUTPUT_X, column = at - row * OUTPUT_X;
    if (TRANSPOSED)
        return (window_t){image, row + PAD_TOP, column + PAD_LEFT};
    const int y = row * STRIDE_Y - PAD_TOP, x = column * STRIDE_X - PAD_LEFT;
    return (window_t){image + y * INPUT_PITCH_Y + x * INPUT_PITCH_X, y, x};
}

// The input of feature 0 for the tap that is y rows and x columns from the first.
INLINE const __global input_t *tap_source(const __global input_t *input,
                                          const __global input_t *zeros, window_t window, int y,
                                          int x)
{
    if (TRANSPOSED) {
        const uint row = window.y - y, column = window.x - x;
        const bool meets = (row < INPUT_Y * STRIDE_Y) & (row % STRIDE_Y == 0) &
                           (column < INPUT_X * STRIDE_X) & (column % STRIDE_X == 0);
        const uint offset = row / STRIDE_Y * INPUT_PITCH_Y + column / STRIDE_X * INPUT_PITCH_X;
        return meets ? input + window.index + offset : zeros;
    }
    const bool inside = ((uint)(window.y + y) < INPUT_Y) & ((uint)(window.x + x) < INPUT_X);
    const int index = window.index + y * INPUT_PITCH_Y + x * INPUT_PITCH_X;
    return !LEAVES_BUFFER || inside ? input + index : zeros;
}
