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

INLINE void finish_row(float4 sums, int group, int row, int column, EPILOGUE_PARAMETERS)
{
    bool in_line = KIND != KIND_FC && ONE_LINE(OUTPUT) && SECOND_IN_LINE && !BIAS_PER_OUTPUT;
    Pixel pixel = in_line ? pixel_in_line(row) : output_pixel(row);
    store_feature_run(sums, pixel.b, group, column, pixel.y, pixel.x, EPILOGUE_ARGUMENTS);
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

#if PARTS > 1
// The parts are added in a fixed order, so the result is the same at every launch.
__kernel void add_parts(const __global float4 *restrict partial, EPILOGUE_PARAMETERS)
{
    uint id = get_global_id(0), runs = (GROUP_OUTPUTS + 3) / 4;
    int column = id % runs * 4, row = id / runs % ROWS, group = id / (runs * ROWS);
    if (group >= GROUPS)
        return;
    float4 sums = 0;
    UNROLLED (part, PARTS)
        sums += partial[partial_index(group, part, row, column)];
    finish_row(sums, group, row, column, EPILOGUE_ARGUMENTS);
}
#endif
