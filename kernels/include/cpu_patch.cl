// Copies part of an input plane into private memory, as floats with zeros around it, so that the
// loops that follow need no test for the border.
#include "cpu_vector.cl"

// `width`, a multiple of LANES, columns from (y, x), which may be outside the input.
INLINE void load_patch_row(float *row, int width, const __global input_t *input, int b, int f,
                           int y, int x)
{
    ROLLED (v, width / LANES)
        STORE_LANES((vector_t)0, row + v * LANES);
    if ((uint)y >= INPUT_Y)
        return;
    const int first = max(x, 0), count = min(x + width, INPUT_X) - first;
    const int index = INDEX_OF(INPUT, b, f, y, first);
    row += first - x;
    if (INPUT_PITCH_X == 1 && count >= LANES) {
        // The last vector overlaps the one before it.
        ROLLED (v, (count + LANES - 1) / LANES) {
            const int i = min(v * LANES, count - LANES);
            STORE_LANES(LOAD_VECTOR(LANES, INPUT, input, index + i), row + i);
        }
    } else {
        ROLLED (i, count)
            row[i] = LOAD(INPUT, input, index + i * INPUT_PITCH_X);
    }
}
