// A matmul with constant weights, under the names that gpu_product.cl and gpu_finish.cl give a
// convolution. It is one product, whose rows count through all the input's matrices.

#include "gpu_runs.cl"
#include "gpu_tiles.cl"
#include "matmul.cl"

#define EPILOGUE_PARAMETERS                                                        \
    const __global output_t *restrict input2, const __global float *restrict bias, \
        const __global float *restrict scales, __global output_t *restrict output
#define EPILOGUE_ARGUMENTS input2, bias, scales, output

#define GROUP_OUTPUTS PRODUCT_COLUMNS
#define DEPTH PRODUCT_DEPTH
#define IN_DEPTH(k) (DEPTH == PADDED_DEPTH || (k) < DEPTH)
#define FILTER_Y 1
#define FILTER_X 1
#define UNPADDED 1

// Where a row starts. Evenly spaced rows need no divisions.
#define EVEN_ROWS(T)                                                                             \
    (T##_LAYOUT != LAYOUT_B_FS_YX_FSV16 && (T##_F == 1 || T##_PITCH_F == T##_Y * T##_PITCH_Y) && \
     (T##_B == 1 || T##_PITCH_B == T##_F * T##_Y * T##_PITCH_Y))
#define ROW_INDEX(T, row, x)                                                                \
    (EVEN_ROWS(T) ? INDEX_OF(T, 0, 0, row, x)                                               \
                  : INDEX_OF(T, (uint)(row) / (T##_F * T##_Y), (uint)(row) / T##_Y % T##_F, \
                             (uint)(row) % T##_Y, x))

typedef struct {
    int b, y, x; // x is the row, and the others are 0
} Pixel, Window;

typedef struct {
    int f, y, x;
} Tap;

INLINE Pixel pixel_in_line(int row)
{
    Pixel pixel = {0, 0, row};
    return pixel;
}

#define move_to_tap(pixel, tap) true
#define window_at(row) pixel_in_line(min((int)(row), ROWS - 1))

INLINE Tap tap_at(uint k)
{
    Tap tap = {k, 0, 0};
    return tap;
}

INLINE int input_index(Pixel pixel, int matrix, int k)
{
    return ROW_INDEX(INPUT, pixel.x, k);
}

INLINE float weight_at(const __global weights_t *weights, int matrix, int k, int column)
{
    return k < DEPTH && column < GROUP_OUTPUTS ? RIGHT_AT(0, 0, k, column) : 0;
}

#define COLUMNS_IN(T, n)                                                                     \
    (T##_PITCH_X == 1 && T##_LAYOUT == LAYOUT_BFYX && T##_X % (n) + T##_OFFSET % (n) == 0 && \
     AXIS_IN(T, B, n) && AXIS_IN(T, F, n) && AXIS_IN(T, Y, n))
#define HAS_SECOND HAS_RESIDUAL
#if HAS_SECOND
#define FINISHES_IN(n) (COLUMNS_IN(OUTPUT, n) && COLUMNS_IN(INPUT2, n))
#define second_index(tile, row) ROW_INDEX(INPUT2, row, (tile).column)
#else
#define FINISHES_IN(n) COLUMNS_IN(OUTPUT, n)
#define second_index(tile, row) 0
#endif
#define output_index(tile, row) ROW_INDEX(OUTPUT, row, (tile).column)

INLINE RunFactors run_factors(Tile tile, EPILOGUE_PARAMETERS)
{
    RunFactors factors = {
        FINISHES_IN(4) && SCALED ? load_run(TYPE_F32, scales, tile.column) : (float4)1,
        FINISHES_IN(4) && BIAS ? load_run(TYPE_F32, bias, tile.column) : (float4)0};
    return factors;
}

INLINE float4 finished_run(float4 sums, RunFactors factors, float4 second, bool activates,
                           EPILOGUE_PARAMETERS)
{
    sums = BIAS ? sums * factors.scales + factors.bias : sums * factors.scales;
    sums = HAS_SECOND ? sums + second : sums;
    return activates ? ACTIVATE(sums) : sums;
}

INLINE void finish_row(float4 sums, int matrix, uint row, int column, EPILOGUE_PARAMETERS)
{
    Tile tile = {0, column};
    if (FINISHES_IN(4) && column < GROUP_OUTPUTS) {
        float4 second =
            HAS_SECOND ? load_run(OUTPUT_TYPE, input2, second_index(tile, row)) : (float4)0;
        store_run(OUTPUT_TYPE, output, output_index(tile, row),
                  finished_run(sums, run_factors(tile, EPILOGUE_ARGUMENTS), second, true,
                               EPILOGUE_ARGUMENTS));
    }
    UNROLLED (i, FINISHES_IN(4) ? 0 : 4)
        if (column + i < GROUP_OUTPUTS)
            store_product(component(sums, i), row / (OUTPUT_F * OUTPUT_Y),
                          row / OUTPUT_Y % OUTPUT_F, row % OUTPUT_Y, column + i, 0, input2, 0, 0,
                          bias, scales, output);
}

// Four rows of four columns, both from multiples of four.
INLINE void store_block(const float4 *sums, Tile tile, int row, int column,
                        __global float4 *partial, EPILOGUE_PARAMETERS)
{
    if (PARTS > 1)
        store_partial(sums, tile, row, column, partial);
    else
        UNROLLED (i, 4)
            if (ROWS % TILE_M == 0 || row + i < ROWS)
                finish_row(sums[i], 0, row + i, column, EPILOGUE_ARGUMENTS);
}
