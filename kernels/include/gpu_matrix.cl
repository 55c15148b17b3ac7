// Runs of four elements of a matrix with any pitches, for the GPU's matmul and attention.
#include "gpu_runs.cl"

// Whether four elements along the axis, from a multiple of four, are always one aligned run.
#define RUNS_ALONG(T, axis, other)                                          \
    (T##_PITCH_##axis == 1 && T##_##axis % 4 == 0 && T##_OFFSET % 4 == 0 && \
     AXIS_ALIGNED(T, other) && AXIS_ALIGNED(T, B) && AXIS_ALIGNED(T, F))

// `count` elements that are `pitch` apart, or four if that is fewer, and then zeros.
INLINE float4 load_four(int type, const __global void *buffer, int index, int pitch, bool aligned,
                        int count)
{
    if (aligned)
        return count > 0 ? load_run(type, buffer, index) : (float4)0;
    return (float4)(count > 0 ? load_typed1(type, buffer, index) : 0,
                    count > 1 ? load_typed1(type, buffer, index + pitch) : 0,
                    count > 2 ? load_typed1(type, buffer, index + 2 * pitch) : 0,
                    count > 3 ? load_typed1(type, buffer, index + 3 * pitch) : 0);
}

// From `column`, a multiple of four, of the row of T that starts at `index`; zeros unless it
// `exists`.
#define LOAD_FOUR(T, buffer, index, column, exists)                                               \
    load_four(T##_TYPE, buffer, (index) + (column)*T##_PITCH_X, T##_PITCH_X, RUNS_ALONG(T, X, Y), \
              (exists) ? T##_X - (column) : 0)

// Applies the activation first. `column` is a multiple of four.
INLINE void store_four(__global output_t *output, int b, int f, int row, int column, float4 values)
{
    const int index = INDEX_OF(OUTPUT, b, f, row, column);
    values = ACTIVATE(values);
    if (RUNS_ALONG(OUTPUT, X, Y) && column < OUTPUT_X)
        store_run(OUTPUT_TYPE, output, index, values);
    UNROLLED (i, RUNS_ALONG(OUTPUT, X, Y) ? 0 : 4)
        if (column + i < OUTPUT_X)
            STORE(OUTPUT, output, index + i * OUTPUT_PITCH_X, component(values, i));
}

#if KIND == KIND_MATMUL
// The right operand's runs lie along its columns, or where it is transposed along the depth.
#if MATMUL_OUT // in slices of 16 columns, with zeros after the last
#define RIGHT_TRANSPOSED 0
#define RIGHT_RUN(b, f, k, column)                                          \
    load_four(WEIGHTS_TYPE, weights, RIGHT_INDEX(b, f, k, column), 1, true, \
              (k) < PRODUCT_DEPTH ? PRODUCT_COLUMNS - (column) : 0)
#elif INPUT2_PITCH_Y == 1 && INPUT2_Y > 1
#define RIGHT_TRANSPOSED 1
#define RIGHT_RUN(b, f, k, column)                                                            \
    load_four(INPUT2_TYPE, input2, RIGHT_INDEX(b, f, k, column), 1, RUNS_ALONG(INPUT2, Y, X), \
              (column) < PRODUCT_COLUMNS ? PRODUCT_DEPTH - (k) : 0)
#else
#define RIGHT_TRANSPOSED 0
#define RIGHT_RUN(b, f, k, column) \
    LOAD_FOUR(INPUT2, input2, RIGHT_INDEX(b, f, k, 0), column, (k) < PRODUCT_DEPTH)
#endif

INLINE void finish_four(float4 sums, int b, int f, int row, int column, MATMUL_PARAMETERS)
{
    if (BIAS)
        sums += load_four(TYPE_F32, bias, column, 1, PRODUCT_COLUMNS % 4 == 0,
                          PRODUCT_COLUMNS - column);
#if HAS_RESIDUAL && MATMUL_OUT
    sums += LOAD_FOUR(INPUT2, input2, RESIDUAL_INDEX(b, f, row, 0), column, true);
#elif HAS_RESIDUAL
    sums += LOAD_FOUR(INPUT3, input3, RESIDUAL_INDEX(b, f, row, 0), column, true);
#endif
    store_four(output, b, f, row, column, sums);
}
#endif
