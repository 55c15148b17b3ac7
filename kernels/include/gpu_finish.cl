// Turns the sums of gpu_product.cl into the layer's output, at once or, where the sum was shared
// between work-groups, in a second stage.

#include "gpu_product.cl"
#include "gpu_tiles.cl"

#if KIND == KIND_CONV_ELTWISE
#define PIXELS_WHOLE (COLUMNS_WHOLE && INPUT2_PITCH_Y * STRIDE2_Y == OUTPUT_X)
#define SECOND_IN_LINE (ONE_LINE(INPUT2) && STRIDE2_Y * STRIDE2_X == 1)
#else
#define PIXELS_WHOLE COLUMNS_WHOLE
#define SECOND_IN_LINE 1
#endif

// Whether neighbours in the output are rows of the product, rather than columns.
#define STORES_ALONG_ROWS (PARTS == 1 && !FEATURES_ADJOIN(OUTPUT, 4))

INLINE Pixel pixel_of_row(int row)
{
    bool in_line = KIND != KIND_FC && ONE_LINE(OUTPUT) && SECOND_IN_LINE && !BIAS_PER_OUTPUT;
    return in_line ? pixel_in_line(row) : output_pixel(row);
}

INLINE void finish_row(float4 sums, int group, int row, int column, EPILOGUE_PARAMETERS)
{
    Pixel pixel = pixel_of_row(row);
    store_feature_run(sums, pixel.b, group, column, pixel.y, pixel.x, EPILOGUE_ARGUMENTS);
}

// Where the output and the second input are in aligned runs of n columns, finish_row can be done in
// steps, for many rows of the columns from tile.column.
#define HAS_SECOND (KIND == KIND_CONV_ELTWISE)
#if HAS_SECOND
#define SECOND_IN(n) FEATURES_IN(INPUT2, n)
#else
#define SECOND_IN(n) 1
#endif
#define FINISHES_IN(n) \
    (FEATURES_IN(OUTPUT, n) && SECOND_IN(n) && GROUP_OUTPUTS % (n) == 0 && !BIAS_PER_OUTPUT)
#define FIRST_FEATURE(tile) ((tile).matrix * GROUP_OUTPUTS + (tile).column)

INLINE RunFactors run_factors(Tile tile, EPILOGUE_PARAMETERS)
{
    RunFactors factors = {
        FINISHES_IN(4) && (SCALED || QUANTIZED)
            ? load_run(TYPE_F32, scales, QUANTIZED * QUANT_FEATURES + FIRST_FEATURE(tile))
            : (float4)1,
        FINISHES_IN(4) && BIAS ? load_run(TYPE_F32, bias, FIRST_FEATURE(tile)) : (float4)0};
    return factors;
}

INLINE int second_index(Tile tile, int row)
{
#if HAS_SECOND
    Pixel pixel = pixel_of_row(row);
    return INDEX_OF(INPUT2, pixel.b, FIRST_FEATURE(tile), pixel.y * STRIDE2_Y, pixel.x * STRIDE2_X);
#else
    return 0;
#endif
}

INLINE int output_index(Tile tile, int row)
{
    Pixel pixel = pixel_of_row(row);
    return INDEX_OF(OUTPUT, pixel.b, FIRST_FEATURE(tile), pixel.y, pixel.x);
}

INLINE float4 finished_run(float4 sums, RunFactors factors, float4 second, bool activates,
                           EPILOGUE_PARAMETERS)
{
    if (QUANTIZED) {
        REQUANTIZE(float4, sums, factors.scales, factors.bias, second);
        return sums;
    }
    sums = BIAS ? sums * factors.scales + factors.bias : sums * factors.scales;
    sums = !HAS_SECOND ? sums : MODE == MODE_PROD ? sums * second : sums + second;
    return activates ? ACTIVATE(sums) : sums;
}

// Four rows of one column, where a plane is as good as one long line of pixels.
INLINE void finish_column(float4 sums, int group, uint row, int column, EPILOGUE_PARAMETERS)
{
    int b = row / (OUTPUT_Y * OUTPUT_X), x = row % (OUTPUT_Y * OUTPUT_X);
    int f = group * GROUP_OUTPUTS + column;
    if (row < ROWS && column < GROUP_OUTPUTS)
        store_run(OUTPUT_TYPE, output, INDEX_OF(OUTPUT, b, f, 0, x),
                  FINISH_COLUMNS(4, sums, b, f, 0, x));
}

// Four rows of four columns, both from multiples of four.
INLINE void store_block(const float4 *sums, Tile tile, int row, int column,
                        __global float4 *partial, EPILOGUE_PARAMETERS)
{
    if (PARTS > 1) {
        store_partial(sums, tile, row, column, partial);
        return;
    }
    UNROLLED (i, 4) {
        if (STORES_ALONG_ROWS && PIXELS_ALIGNED(OUTPUT) && PIXELS_WHOLE)
            finish_column(across(sums, i), tile.matrix, row, column + i, EPILOGUE_ARGUMENTS);
        else if (ROWS % TILE_M == 0 || row + i < ROWS)
            finish_row(sums[i], tile.matrix, row + i, column, EPILOGUE_ARGUMENTS);
    }
}
