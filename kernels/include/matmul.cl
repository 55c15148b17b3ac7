// The operands of a matmul, and what follows its sums. b and f are the output's, and an operand
// that has one entry there is broadcast. A kernel's parameters are MATMUL_PARAMETERS, and its
// manifest's "args" are "input", "input2", "input3", "weights", "bias", "scales", "output".
//
//   PRODUCT_ROWS, PRODUCT_DEPTH, PRODUCT_COLUMNS   of each matrix
//   LEFT_INDEX(b, f, row, k)                       in `input`
//   RIGHT_INDEX(b, f, k, column)                   in RIGHT_BUFFER: `weights`, or `input2`
//   LEFT_AT(b, f, row, k), RIGHT_AT(b, f, k, column)   those elements, as floats
//   RESIDUAL_INDEX(b, f, row, column)              in RESIDUAL_BUFFER, if HAS_RESIDUAL
//   FINISH_PRODUCTS(width, sums, b, f, row, column)    scale, bias and residual, for neighbouring
//                                                  columns that all exist, if COLUMNS_ADJOIN
//   store_product(sum, b, f, row, column, MATMUL_ARGUMENTS)   that and the activation, for one
#include "tensor.cl"

#define PRODUCT_ROWS OUTPUT_Y
#define PRODUCT_DEPTH INPUT_X
#define PRODUCT_COLUMNS OUTPUT_X
#define HAS_RESIDUAL (INPUTS == (MATMUL_OUT ? 2 : 3))

#if INPUT_TYPE == TYPE_I8 || INPUT_TYPE == TYPE_U8
typedef int sum_t;
#else
typedef float sum_t;
#endif

#undef WEIGHTS_O
#undef WEIGHTS_I
#define WEIGHTS_O PRODUCT_COLUMNS
#define WEIGHTS_I PRODUCT_DEPTH

#define STACK_INDEX(T, b, f, y, x) INDEX_OF(T, T##_B == 1 ? 0 : (b), T##_F == 1 ? 0 : (f), y, x)
#define LEFT_INDEX(b, f, row, k) STACK_INDEX(INPUT, b, f, row, k)
#define LEFT_AT(b, f, row, k) LOAD(INPUT, input, LEFT_INDEX(b, f, row, k))

#if MATMUL_OUT
typedef output_t input2_t;
#define RIGHT_BUFFER weights
#define RIGHT_TYPE WEIGHTS_TYPE
#define RIGHT_INDEX(b, f, k, column) WEIGHTS_INDEX(column, k, 0, 0)
#else
typedef input_t input2_t;
#define RIGHT_BUFFER input2
#define RIGHT_TYPE INPUT2_TYPE
#define RIGHT_INDEX(b, f, k, column) STACK_INDEX(INPUT2, b, f, k, column)
#endif
#define RIGHT_AT(b, f, k, column) LOAD(RIGHT, RIGHT_BUFFER, RIGHT_INDEX(b, f, k, column))

#if !HAS_RESIDUAL
#define RESIDUAL_BUFFER output
#define RESIDUAL_INDEX(b, f, row, column) 0
#define RESIDUAL_PITCH_X 1
#elif MATMUL_OUT
#define RESIDUAL_BUFFER input2
#define RESIDUAL_INDEX(b, f, row, column) INDEX_OF(INPUT2, b, f, row, column)
#define RESIDUAL_PITCH_X INPUT2_PITCH_X
#else
#define RESIDUAL_BUFFER input3
#define RESIDUAL_INDEX(b, f, row, column) INDEX_OF(INPUT3, b, f, row, column)
#define RESIDUAL_PITCH_X INPUT3_PITCH_X
#endif
#define COLUMNS_ADJOIN (OUTPUT_PITCH_X == 1 && RESIDUAL_PITCH_X == 1)

#define MATMUL_PARAMETERS                                                                     \
    const __global input_t *restrict input, const __global input2_t *restrict input2,         \
        const __global output_t *restrict input3, const __global weights_t *restrict weights, \
        const __global float *restrict bias, const __global float *restrict scales,           \
        __global output_t *restrict output
#define MATMUL_ARGUMENTS input, input2, input3, weights, bias, scales, output

#define DEFINE_FINISH(n)                                                                         \
    static inline FLOATS(n)                                                                      \
        finish_products##n(FLOATS(n) sums, int b, int f, int row, int column, MATMUL_PARAMETERS) \
    {                                                                                            \
        if (SCALED)                                                                              \
            sums *= load_typed##n(TYPE_F32, scales, column);                                     \
        if (BIAS)                                                                                \
            sums += load_typed##n(TYPE_F32, bias, column);                                       \
        if (HAS_RESIDUAL)                                                                        \
            sums += LOAD_VECTOR(n, OUTPUT, RESIDUAL_BUFFER, RESIDUAL_INDEX(b, f, row, column));  \
        return sums;                                                                             \
    }
DEFINE_FINISH(1)
DEFINE_FINISH(2)
DEFINE_FINISH(4)
DEFINE_FINISH(8)
DEFINE_FINISH(16)

#define FINISH_PRODUCTS(width, sums, b, f, row, column) \
    PASTE(finish_products, width)(sums, b, f, row, column, MATMUL_ARGUMENTS)

static inline void store_product(float sum, int b, int f, int row, int column, MATMUL_PARAMETERS)
{
    sum = FINISH_PRODUCTS(1, sum, b, f, row, column);
    STORE(OUTPUT, output, INDEX_OF(OUTPUT, b, f, row, column), ACTIVATE(sum));
}
