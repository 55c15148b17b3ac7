// What follows the sum in conv, conv_eltwise and fc: scale, bias, second input, activation, store.
// tensor.cl includes it. A kernel ends its parameters with EPILOGUE_PARAMETERS, and its manifest
// ends "args" with "input2", "bias", "scales", "output".
//
//   store_output(sum, b, f, y, x, EPILOGUE_ARGUMENTS)   one element, which must be in the output
//   STORE_FEATURES(width, sums, b, f, y, x)             features from f, a multiple of width
//   STORE_COLUMNS(width, sums, b, f, y, x)              columns from x
//
// The last two take any layout, and leave out the lanes beyond the last feature or column.
// FINISH_FEATURES and FINISH_COLUMNS return the values instead, for a kernel that stores them its
// own way. They need every lane to be in the output, and FEATURES_WHOLE(width) or COLUMNS_WHOLE.

// The second input may be the output itself, so neither is restrict.
#define EPILOGUE_PARAMETERS                                               \
    const __global output_t *input2, const __global float *restrict bias, \
        const __global float *restrict scales, __global output_t *output
#define EPILOGUE_ARGUMENTS input2, bias, scales, output

// A sum of products is exact for integers.
#if INPUT_TYPE == TYPE_I8 || INPUT_TYPE == TYPE_U8
typedef int sum_t;
#else
typedef float sum_t;
#endif

#define BIAS_INDEX(f, y, x) (BIAS_PER_OUTPUT ? ((f)*OUTPUT_Y + (y)) * OUTPUT_X + (x) : (f))

#if KIND == KIND_CONV_ELTWISE
#define SECOND_INPUT(width, b, f, y, x) \
    LOAD_VECTOR(width, INPUT2, input2, INDEX_OF(INPUT2, b, f, (y)*STRIDE2_Y, (x)*STRIDE2_X))
#define COMBINE(width, value, b, f, y, x)                        \
    (MODE == MODE_PROD ? (value)*SECOND_INPUT(width, b, f, y, x) \
                       : (value) + SECOND_INPUT(width, b, f, y, x))
#define FEATURES_WHOLE(width) \
    (FEATURES_ADJOIN(OUTPUT, width) && FEATURES_ADJOIN(INPUT2, width) && !BIAS_PER_OUTPUT)
#define COLUMNS_WHOLE (OUTPUT_PITCH_X == 1 && INPUT2_PITCH_X == 1 && STRIDE2_X == 1)
#else
#define SECOND_INPUT(width, b, f, y, x) 0.0f
#define COMBINE(width, value, b, f, y, x) (value)
#define FEATURES_WHOLE(width) (FEATURES_ADJOIN(OUTPUT, width) && !BIAS_PER_OUTPUT)
#define COLUMNS_WHOLE (OUTPUT_PITCH_X == 1)
#endif

// With quantized=yes, a finish function ends here. Its lanes span `features` features.
#include "quantized.cl"
#if QUANTIZED
#define FINISH_QUANTIZED(width, features, sums)                                   \
    REQUANTIZE(FLOATS(width), sums,                                               \
               PASTE(load_typed, features)(TYPE_F32, scales, QUANT_FEATURES + f), \
               BIAS ? PASTE(load_typed, features)(TYPE_F32, bias, f) : 0.0f,      \
               SECOND_INPUT(width, b, f, y, x));                                  \
    return sums
#else
#define FINISH_QUANTIZED(width, features, sums)
#endif

static inline float finish_output(float sum, int b, int f, int y, int x, EPILOGUE_PARAMETERS)
{
    FINISH_QUANTIZED(1, 1, sum);
    if (SCALED)
        sum *= scales[f];
    if (BIAS)
        sum += bias[BIAS_INDEX(f, y, x)];
    sum = COMBINE(1, sum, b, f, y, x);
    return ACTIVATE(sum);
}

static inline void store_output(float sum, int b, int f, int y, int x, EPILOGUE_PARAMETERS)
{
    STORE(OUTPUT, output, INDEX_OF(OUTPUT, b, f, y, x),
          finish_output(sum, b, f, y, x, EPILOGUE_ARGUMENTS));
}

#define finish_features1 finish_output
#define finish_columns1 finish_output

static inline void store_features1(float sum, int b, int f, int y, int x, EPILOGUE_PARAMETERS)
{
    if (f < OUTPUT_F && x < OUTPUT_X)
        store_output(sum, b, f, y, x, EPILOGUE_ARGUMENTS);
}

#define store_columns1 store_features1

// A vector that can't be stored whole is stored as two halves.
#define DEFINE_VECTOR_EPILOGUE(n, half_n)                                                \
    static inline float##n finish_features##n(float##n sums, int b, int f, int y, int x, \
                                              EPILOGUE_PARAMETERS)                       \
    {                                                                                    \
        FINISH_QUANTIZED(n, n, sums);                                                    \
        if (SCALED)                                                                      \
            sums *= vload##n(0, scales + f);                                             \
        if (BIAS)                                                                        \
            sums += vload##n(0, bias + f);                                               \
        sums = COMBINE(n, sums, b, f, y, x);                                             \
        return ACTIVATE(sums);                                                           \
    }                                                                                    \
                                                                                         \
    static inline float##n finish_columns##n(float##n sums, int b, int f, int y, int x,  \
                                             EPILOGUE_PARAMETERS)                        \
    {                                                                                    \
        FINISH_QUANTIZED(n, 1, sums);                                                    \
        if (SCALED)                                                                      \
            sums *= scales[f];                                                           \
        if (BIAS_PER_OUTPUT)                                                             \
            sums += vload##n(0, bias + BIAS_INDEX(f, y, x));                             \
        else if (BIAS)                                                                   \
            sums += bias[f];                                                             \
        sums = COMBINE(n, sums, b, f, y, x);                                             \
        return ACTIVATE(sums);                                                           \
    }                                                                                    \
                                                                                         \
    static inline void store_features##n(float##n sums, int b, int f, int y, int x,      \
                                         EPILOGUE_PARAMETERS)                            \
    {                                                                                    \
        if (FEATURES_WHOLE(n) && f + n <= OUTPUT_F) {                                    \
            STORE_VECTOR(n, OUTPUT, output, INDEX_OF(OUTPUT, b, f, y, x),                \
                         finish_features##n(sums, b, f, y, x, EPILOGUE_ARGUMENTS));      \
        } else if (!FEATURES_WHOLE(n) || OUTPUT_F % n != 0) {                            \
            store_features##half_n(sums.lo, b, f, y, x, EPILOGUE_ARGUMENTS);             \
            store_features##half_n(sums.hi, b, f + half_n, y, x, EPILOGUE_ARGUMENTS);    \
        }                                                                                \
    }                                                                                    \
                                                                                         \
    static inline void store_columns##n(float##n sums, int b, int f, int y, int x,       \
                                        EPILOGUE_PARAMETERS)                             \
    {                                                                                    \
        if (COLUMNS_WHOLE && x + n <= OUTPUT_X) {                                        \
            STORE_VECTOR(n, OUTPUT, output, INDEX_OF(OUTPUT, b, f, y, x),                \
                         finish_columns##n(sums, b, f, y, x, EPILOGUE_ARGUMENTS));       \
        } else {                                                                         \
            store_columns##half_n(sums.lo, b, f, y, x, EPILOGUE_ARGUMENTS);              \
            store_columns##half_n(sums.hi, b, f, y, x + half_n, EPILOGUE_ARGUMENTS);     \
        }                                                                                \
    }

DEFINE_VECTOR_EPILOGUE(2, 1)
DEFINE_VECTOR_EPILOGUE(4, 2)
DEFINE_VECTOR_EPILOGUE(8, 4)
DEFINE_VECTOR_EPILOGUE(16, 8)

#define FINISH_FEATURES(width, sums, b, f, y, x) \
    PASTE(finish_features, width)(sums, b, f, y, x, EPILOGUE_ARGUMENTS)
#define FINISH_COLUMNS(width, sums, b, f, y, x) \
    PASTE(finish_columns, width)(sums, b, f, y, x, EPILOGUE_ARGUMENTS)
#define STORE_FEATURES(width, sums, b, f, y, x) \
    PASTE(store_features, width)(sums, b, f, y, x, EPILOGUE_ARGUMENTS)
#define STORE_COLUMNS(width, sums, b, f, y, x) \
    PASTE(store_columns, width)(sums, b, f, y, x, EPILOGUE_ARGUMENTS)
