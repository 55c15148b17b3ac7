// A 3x3 convolution by Winograd's F(2x2) or F(4x4), which need 16 products for 4 outputs or 36 for
// 16, rather than 9 for each. The first stage transforms each patch of the input, the second is one
// matrix product for each place in a patch, and the third transforms the products into outputs.
// Everything between the input and the output is f32.
//
//   EDGE   the side of the square of outputs that a patch yields: 2 or 4
//
// The other tunables are those of conv_gemm_tiled; a row of the product is a patch.

#include "direct_sum.cl"
#include "gpu_access.cl"
#include "gpu_tiles.cl"

#define SIDE (EDGE + 2)

// The three transforms of one line, in place, with `step` between its values. They interpolate at
// 0, 1, -1 and infinity, and for F(4x4) also at 2 and -2.
#define AT(i) line[(i)*step]

#if EDGE == 2
INLINE void spread_filter(float *line, int step)
{
    float a = AT(0), b = AT(1), c = AT(2);
    AT(1) = (a + b + c) / 2, AT(2) = (a - b + c) / 2, AT(3) = c;
}

INLINE void spread_input(float *line, int step)
{
    float a = AT(0), b = AT(1), c = AT(2), d = AT(3);
    AT(0) = a - c, AT(1) = b + c, AT(2) = c - b, AT(3) = d - b;
}

INLINE void collect_output(float *line, int step)
{
    float a = AT(0), b = AT(1), c = AT(2), d = AT(3);
    AT(0) = a + b + c, AT(1) = b - c + d;
}
#else
INLINE void spread_filter(float *line, int step)
{
    float a = AT(0), b = AT(1), c = AT(2);
    AT(0) = a / 4, AT(1) = (a + b + c) / -6, AT(2) = (a - b + c) / -6;
    AT(3) = (a + 2 * b + 4 * c) / 24, AT(4) = (a - 2 * b + 4 * c) / 24, AT(5) = c;
}

INLINE void spread_input(float *line, int step)
{
    float even_1 = AT(4) - 4 * AT(2), odd_1 = AT(3) - 4 * AT(1);
    float even_2 = AT(4) - AT(2), odd_2 = 2 * (AT(3) - AT(1));
    AT(0) = 4 * AT(0) - 5 * AT(2) + AT(4), AT(5) = 4 * AT(1) - 5 * AT(3) + AT(5);
    AT(1) = even_1 + odd_1, AT(2) = even_1 - odd_1, AT(3) = even_2 + odd_2, AT(4) = even_2 - odd_2;
}

INLINE void collect_output(float *line, int step)
{
    float even_1 = AT(1) + AT(2), odd_1 = AT(1) - AT(2);
    float even_2 = AT(3) + AT(4), odd_2 = AT(3) - AT(4);
    AT(0) += even_1 + even_2, AT(1) = odd_1 + 2 * odd_2;
    AT(2) = even_1 + 4 * even_2, AT(3) = odd_1 + 8 * odd_2 + AT(5);
}
#endif

// A work-item of the first or the last stage: one feature of one patch.
typedef struct {
    int row, f;
    int b, y, x; // the patch's first output
} Patch;

// Neighbours take `together` features of one patch, and then the next patch.
INLINE Patch patch_of_work_item(uint together)
{
    uint id = get_global_id(0), row = id / together % ROWS;
    Patch patch = {row, id / (together * ROWS) * together + id % together,
                   row / (PATCHES_Y * PATCHES_X), row / PATCHES_X % PATCHES_Y * EDGE,
                   row % PATCHES_X * EDGE};
    return patch;
}

// The transformed input is [place][patch][PADDED_DEPTH]. It stays zero beyond the last feature.
__kernel void transform_input(const __global input_t *restrict input, __global float *spread)
{
    Patch patch = patch_of_work_item(INPUTS_TOGETHER);
    if (patch.f >= INPUT_F)
        return;
    float values[SIDE * SIDE];
    UNROLLED (i, SIDE * SIDE) {
        int y = patch.y + i / SIDE - PAD_TOP, x = patch.x + i % SIDE - PAD_LEFT;
        bool inside = ((uint)y < INPUT_Y) & ((uint)x < INPUT_X);
        values[i] = inside ? LOAD(INPUT, input, INDEX_OF(INPUT, patch.b, patch.f, y, x)) : 0;
    }
    UNROLLED (i, SIDE)
        spread_input(values + i, SIDE);
    UNROLLED (i, SIDE)
        spread_input(values + i * SIDE, 1);
    spread += patch.row * PADDED_DEPTH + patch.f;
    UNROLLED (i, SIDE * SIDE)
        spread[i * ROWS * PADDED_DEPTH] = values[i];
}

// The transforms spread a NaN or an infinity to outputs whose windows don't hold it.
INLINE void store_direct_sums(Patch patch, const __global input_t *input,
                              const __global weights_t *weights, EPILOGUE_PARAMETERS)
{
    ROLLED (i, EDGE * EDGE) {
        int y = patch.y + i / EDGE, x = patch.x + i % EDGE;
        if (y < OUTPUT_Y && x < OUTPUT_X)
            store_output(direct_sum(input, weights, patch.b, patch.f, y, x), patch.b, patch.f, y, x,
                         EPILOGUE_ARGUMENTS);
    }
}

__kernel void transform_output(const __global float *restrict products,
                               const __global input_t *input, const __global weights_t *weights,
                               EPILOGUE_PARAMETERS)
{
    Patch patch = patch_of_work_item(OUTPUTS_TOGETHER);
    if (patch.f >= OUTPUT_F)
        return;
    float values[SIDE * SIDE];
    products += partial_index(0, 0, patch.row, 0) * 4 + patch.f;
    UNROLLED (i, SIDE * SIDE)
        values[i] = products[partial_index(i, 0, 0, 0) * 4];
    UNROLLED (i, SIDE)
        collect_output(values + i, SIDE);
    float total = 0;
    UNROLLED (i, EDGE) {
        collect_output(values + i * SIDE, 1);
        UNROLLED (x, EDGE)
            total += values[i * SIDE + x];
    }
    if (!isfinite(total)) {
        store_direct_sums(patch, input, weights, EPILOGUE_ARGUMENTS);
        return;
    }
    UNROLLED (i, EDGE) {
        const float *line = values + i * SIDE;
        if (patch.y + i >= OUTPUT_Y)
            break;
        if (EDGE == 4)
            store_column_run((float4)(line[0], line[1], line[2], line[3]), patch.b, patch.f,
                             patch.y + i, patch.x, EPILOGUE_ARGUMENTS);
        else
            STORE_COLUMNS(2, (float2)(line[0], line[1]), patch.b, patch.f, patch.y + i, patch.x);
    }
}

// What the matrix product asks for.

#define PACKED_TYPE TYPE_F32
#define OPERAND_ADJOINS 1
#define STORES_ALONG_ROWS 0
#define store_block(sums, tile, row, column, products, epilogue) \
    store_partial(sums, tile, row, column, products)

typedef float operand_t, packed_t;
typedef int Window;

INLINE Window window_at(int row)
{
    return min(row, ROWS - 1) * PADDED_DEPTH;
}

INLINE float4 operand_run(const __global float *spread, Window window, int place, int k)
{
    return load_run(TYPE_F32, spread, place * ROWS * PADDED_DEPTH + window + k);
}

INLINE float weight_at(const __global weights_t *weights, int place, int k, int column)
{
    if (k >= INPUT_F || column >= OUTPUT_F)
        return 0;
    float lines[3][SIDE], line[SIDE];
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < 3; x++)
            lines[y][x] = LOAD(WEIGHTS, weights, WEIGHTS_INDEX(column, k, y, x));
        spread_filter(lines[y], 1);
        line[y] = lines[y][place % SIDE];
    }
    spread_filter(line, 1);
    return line[place / SIDE];
}

#include "gpu_gemm.cl"
