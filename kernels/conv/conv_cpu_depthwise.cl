// Depthwise convolution for CPUs, where features are neighbours in memory: each lane of a vector is
// one feature, from the input through to the output.
//
//   LANES    features in a vector
//   PIXELS   neighbouring outputs whose sums stay in registers and share their inputs
//   ROWS     output rows of a work-item
#include "cpu_store.cl"

#define TILES ((OUTPUT_X + PIXELS - 1) / PIXELS)
#define TILE_REACH ((PIXELS - 1) * STRIDE_X + (K_X - 1) * DILATION_X + 1)
// Columns that may be read, the buffer's own padding included unless its zeros mean something else.
#define READABLE(x)                  \
    (QUANTIZED ? (uint)(x) < INPUT_X \
               : (uint)((x) + INPUT_BEFORE_X) < INPUT_BEFORE_X + INPUT_X + INPUT_AFTER_X)

// `input` is at column 0 of the features from f, and x is the window's first column.
INLINE void accumulate_row(vector_t *tile, const __global input_t *input,
                           const __global weights_t *weights, int f, int x, bool at_border,
                           float input_zero, vector_t weights_zeros)
{
    // Only in byxf can the last vector reach past the buffer.
    const int count = INPUT_LAYOUT == LAYOUT_BYXF && INPUT_F % LANES != 0 ? INPUT_F - f : LANES;
    vector_t factors[K_X];
    UNROLLED (kx, K_X)
        factors[kx] =
            LOAD_VECTOR(LANES, WEIGHTS, weights, WEIGHTS_INDEX(0, 0, 0, kx)) - weights_zeros;
    UNROLLED (column, TILE_REACH) {
        if (at_border && !READABLE(x + column))
            continue;
        const vector_t value = load_some(input, (x + column) * INPUT_PITCH_X, count) - input_zero;
        UNROLLED (kx, K_X) {
            const int start = column - kx * DILATION_X;
            if (start >= 0 && start % STRIDE_X == 0 && start / STRIDE_X < PIXELS)
                tile[start / STRIDE_X] += value * factors[kx];
        }
    }
}

INLINE void convolve_tile(const __global input_t *input, const __global weights_t *weights, int b,
                          int f, int y, int x, bool at_border, EPILOGUE_PARAMETERS)
{
    vector_t tile[PIXELS];
    UNROLLED (p, PIXELS)
        tile[p] = 0;
    vector_t weights_zeros = 0;
    UNROLLED (i, QUANTIZED_WEIGHTS_ZP ? LANES : 0)
        ((float *)&weights_zeros)[i] = WEIGHTS_ZERO(min(f + i, OUTPUT_F - 1));
    ROLLED (ky, K_Y) {
        const int row = y * STRIDE_Y - PAD_TOP + ky * DILATION_Y;
        if ((uint)row < INPUT_Y)
            accumulate_row(tile, input + INDEX_OF(INPUT, b, f, row, 0),
                           weights + WEIGHTS_INDEX(f, 0, ky, 0), f, x * STRIDE_X - PAD_LEFT,
                           at_border, INPUT_ZERO, weights_zeros);
    }
    if (FEATURES_WHOLE(LANES) && f + LANES <= OUTPUT_F && x + PIXELS <= OUTPUT_X) {
        UNROLLED (p, PIXELS)
            STORE_WHOLE(tile[p], b, f, y, x + p);
        return;
    }
    vector_t sums[PIXELS];
    UNROLLED (p, PIXELS)
        sums[p] = tile[p];
    store_run(sums, 1, min(PIXELS, OUTPUT_X - x), features_within(f, 0, OUTPUT_F), b, y, x,
              EPILOGUE_ARGUMENTS);
}

// A work-item walks its part of the input in the order of memory: one block of 16 features, or in
// byxf all the features, before the next tile.
SEPARATE void convolve_item(int item, const __global input_t *restrict input,
                            const __global weights_t *restrict weights, EPILOGUE_PARAMETERS)
{
    const int first_row = item % BANDS * ROWS;
    const int first_feature = item / BANDS % SLABS * SLAB_FEATURES;
    const int b = item / (BANDS * SLABS);
    const int features = min(SLAB_FEATURES, OUTPUT_F - first_feature);
    ROLLED (row, min(ROWS, OUTPUT_Y - first_row)) {
        ROLLED (t, TILES) {
            const int y = first_row + row, x = t * PIXELS, left = x * STRIDE_X - PAD_LEFT;
            ROLLED (v, (features + LANES - 1) / LANES) {
                const int f = first_feature + v * LANES;
                if (READABLE(left) && READABLE(left + TILE_REACH - 1))
                    convolve_tile(input, weights, b, f, y, x, false, EPILOGUE_ARGUMENTS);
                else
                    convolve_tile(input, weights, b, f, y, x, true, EPILOGUE_ARGUMENTS);
            }
        }
    }
}

__kernel void convolve(const __global input_t *input, const __global weights_t *weights,
                       EPILOGUE_PARAMETERS)
{
    convolve_item(get_global_id(0), input, weights, EPILOGUE_ARGUMENTS);
}
