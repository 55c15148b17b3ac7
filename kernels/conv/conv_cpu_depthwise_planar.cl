// Depthwise convolution of planar tensors for CPUs, with neighbouring columns in the lanes.
//
// A work-item copies a band of one input plane into a patch, and computes from it the output
// features of that group.
//
//   LANES   columns in a vector
//   ROWS    output rows whose sums stay in registers and share their inputs
//   TILES   such tiles, one below another, in a band
#include "cpu_patch.cl"
#include "cpu_store.cl"

#define MULTIPLIER (OUTPUT_F / GROUPS)
#define TILE_REACH ((ROWS - 1) * STRIDE_Y + (K_Y - 1) * DILATION_Y + 1)

typedef float patch_t[PATCH_HEIGHT][PATCH_WIDTH];

INLINE vector_t load_strided(const float *columns)
{
    if (STRIDE_X == 1)
        return LOAD_LANES(columns);
    return DEAL(LOAD_LANES(columns), LOAD_LANES(columns + LANES), 0);
}

INLINE void accumulate_window(vector_t *tile, const float *corner, const __global weights_t *filter)
{
    ROLLED (kx, K_X) {
        float factors[K_Y];
        UNROLLED (ky, K_Y)
            factors[ky] = LOAD(WEIGHTS, filter, ky * K_X + kx);
        UNROLLED (row, TILE_REACH) {
            const vector_t value = load_strided(corner + row * PATCH_WIDTH + kx * DILATION_X);
            UNROLLED (ky, K_Y) {
                const int start = row - ky * DILATION_Y;
                if (start >= 0 && start % STRIDE_Y == 0 && start / STRIDE_Y < ROWS)
                    tile[start / STRIDE_Y] += value * factors[ky];
            }
        }
    }
}

// The tiles side by side from output row y, whose input starts at `corner`.
INLINE void convolve_rows(const float *corner, const __global weights_t *weights, int b, int f,
                          int y, EPILOGUE_PARAMETERS)
{
    vector_t sums[ROWS][ROW_VECTORS];
    ROLLED (v, ROW_VECTORS) {
        vector_t tile[ROWS];
        UNROLLED (row, ROWS)
            tile[row] = 0;
        accumulate_window(tile, corner + v * LANES * STRIDE_X, weights + WEIGHTS_INDEX(f, 0, 0, 0));
        UNROLLED (row, ROWS)
            sums[row][v] = tile[row];
    }
    ROLLED (row, min(ROWS, OUTPUT_Y - y)) {
        ROLLED (v, OUTPUT_X / LANES)
            store_columns(&sums[row][v], LANES, b, f, y + row, v * LANES, EPILOGUE_ARGUMENTS);
        store_columns(&sums[row][ROW_VECTORS - 1], OUTPUT_X % LANES, b, f, y + row,
                      OUTPUT_X / LANES * LANES, EPILOGUE_ARGUMENTS);
    }
}

SEPARATE void convolve_item(int item, const __global input_t *restrict input,
                            const __global weights_t *restrict weights, EPILOGUE_PARAMETERS)
{
    const int top = item % BANDS * TILES * ROWS;
    const int group = item / BANDS % GROUPS, b = item / (BANDS * GROUPS);
    const int tiles = min(TILES, (OUTPUT_Y - top + ROWS - 1) / ROWS);

    patch_t patch __attribute__((aligned(64)));
    ROLLED (row, (tiles - 1) * ROWS * STRIDE_Y + TILE_REACH)
        load_patch_row(patch[row], PATCH_WIDTH, input, b, group, top * STRIDE_Y - PAD_TOP + row,
                       -PAD_LEFT);

    ROLLED (i, MULTIPLIER)
        ROLLED (t, tiles)
            convolve_rows(patch[t * ROWS * STRIDE_Y], weights, b, group * MULTIPLIER + i,
                          top + t * ROWS, EPILOGUE_ARGUMENTS);
}

__kernel void convolve(const __global input_t *input, const __global weights_t *weights,
                       EPILOGUE_PARAMETERS)
{
    convolve_item(get_global_id(0), input, weights, EPILOGUE_ARGUMENTS);
}
