// What every kernel needs to reach a tensor of any type, layout and padding, and to finish an
// output. T stands for a tensor's prefix: INPUT, INPUT2 to INPUT8 or OUTPUT, and in loads also
// WEIGHTS. Values are floats whatever the buffer holds. A width is 1, 2, 4, 8 or 16.
//
//   INDEX_OF(T, b, f, y, x)              the element's index; y and x may reach into the padding
//   WEIGHTS_INDEX(o, i, y, x)            i counts within the group; for fc it is the input's f
//   LOAD(T, buffer, index)               STORE(T, buffer, index, value)
//   LOAD_VECTOR(width, T, buffer, index) STORE_VECTOR(width, T, buffer, index, value)
//   FLOATS(width)                        float, float2, ...
//   ACTIVATE(value)                      of a float or a vector
//   LARGER(a, b), SMALLER(a, b)          of two floats or vectors; NaN if either is
//   store_output(sum, b, f, y, x, EPILOGUE_ARGUMENTS), STORE_FEATURES, STORE_COLUMNS: see below

#if HAS_FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)

// The types that buffers hold. Without cl_khr_fp16 a half can only be pointed to.

#if INPUT_TYPE == TYPE_F32
typedef float input_t;
typedef float weights_t;
#elif INPUT_TYPE == TYPE_F16
typedef half input_t;
typedef half weights_t;
#elif INPUT_TYPE == TYPE_I8
typedef char input_t;
typedef char weights_t;
#elif INPUT_TYPE == TYPE_I32
typedef int input_t;
typedef int weights_t;
#else
typedef uchar input_t;
typedef char weights_t;
#endif

#if OUTPUT_TYPE == TYPE_F32
typedef float output_t;
#elif OUTPUT_TYPE == TYPE_F16
typedef half output_t;
#elif OUTPUT_TYPE == TYPE_I8
typedef char output_t;
#elif OUTPUT_TYPE == TYPE_I32
typedef int output_t;
#else
typedef uchar output_t;
#endif

// Indices.

#define FEATURE_OFFSET(T, f)                                                       \
    (T##_LAYOUT == LAYOUT_B_FS_YX_FSV16                                            \
         ? (((f) + T##_BEFORE_F) >> 4) * T##_PITCH_F + (((f) + T##_BEFORE_F) & 15) \
         : (f)*T##_PITCH_F)

#define INDEX_OF(T, b, f, y, x) \
    (T##_OFFSET + (b)*T##_PITCH_B + FEATURE_OFFSET(T, f) + (y)*T##_PITCH_Y + (x)*T##_PITCH_X)

// Whether `width` features, from a multiple of `width`, are neighbours in memory.
#define FEATURES_ADJOIN(T, width) \
    (T##_LAYOUT == LAYOUT_B_FS_YX_FSV16 ? T##_BEFORE_F % (width) == 0 : T##_PITCH_F == 1)

#define WEIGHTS_O OUTPUT_F
#define WEIGHTS_I (KIND == KIND_FC ? INPUT_F : INPUT_F / GROUPS)
#define WEIGHTS_Y (KIND == KIND_FC ? INPUT_Y : K_Y)
#define WEIGHTS_X (KIND == KIND_FC ? INPUT_X : K_X)

#if WEIGHTS_LAYOUT == WEIGHTS_LAYOUT_OIYX
#define WEIGHTS_INDEX(o, i, y, x) ((((o)*WEIGHTS_I + (i)) * WEIGHTS_Y + (y)) * WEIGHTS_X + (x))
#elif WEIGHTS_LAYOUT == WEIGHTS_LAYOUT_YXIO
#define WEIGHTS_INDEX(o, i, y, x) ((((y)*WEIGHTS_X + (x)) * WEIGHTS_I + (i)) * WEIGHTS_O + (o))
#elif WEIGHTS_LAYOUT == WEIGHTS_LAYOUT_IYXO
#define WEIGHTS_INDEX(o, i, y, x) ((((i)*WEIGHTS_Y + (y)) * WEIGHTS_X + (x)) * WEIGHTS_O + (o))
#elif WEIGHTS_LAYOUT == WEIGHTS_LAYOUT_OYXI
#define WEIGHTS_INDEX(o, i, y, x) ((((o)*WEIGHTS_Y + (y)) * WEIGHTS_X + (x)) * WEIGHTS_I + (i))
#else // Slices of 16 outputs. Zeros fill the last slice.
#define WEIGHTS_INDEX(o, i, y, x) \
    ((((((o) >> 4) * WEIGHTS_I + (i)) * WEIGHTS_Y + (y)) * WEIGHTS_X + (x)) * 16 + ((o)&15))
#endif

// Loads and stores. `type` is always a constant, so one branch is left. A vector needs no more
// alignment than its elements. Integers are rounded to the nearest even. Bytes saturate. An
// i32 that no float holds exactly is NaN as a value, and INT_MIN in a buffer.

#define LARGEST_EXACT_INTEGER 16777216
#define FROM_I32(n, v)                                                                        \
    ((((v) >= -LARGEST_EXACT_INTEGER) & ((v) <= LARGEST_EXACT_INTEGER)) ? convert_float##n(v) \
                                                                        : (float##n)NAN)
#define TO_I32(n, v) \
    (fabs(v) <= (float)LARGEST_EXACT_INTEGER ? convert_int##n(rint(v)) : (int##n)INT_MIN)

typedef float floats1;

// Adding this rounds a float below 2^22 to a whole number, which its low bits then hold. PoCL's own
// rint and saturating conversions take one lane at a time.
#define ROUNDER 0x1.8p23f
#define LEAST_BYTE(type) ((type) == TYPE_I8 ? -128.0f : 0.0f)
#define WITHIN(v, least, most) ((v) < (least) ? (least) : (v) > (most) ? (most) : (v))
#define TO_BYTES(n, type, v)                                                                     \
    (DEVICE_CPU ? convert_uchar##n(                                                              \
                      as_uint##n(WITHIN(v, LEAST_BYTE(type), LEAST_BYTE(type) + 255) + ROUNDER)) \
     : (type) == TYPE_I8 ? as_uchar##n(convert_char##n##_sat_rte(v))                             \
                         : convert_uchar##n##_sat_rte(v))

static inline float load_typed1(int type, const __global void *buffer, int index)
{
    if (type == TYPE_F32)
        return ((const __global float *)buffer)[index];
    if (type == TYPE_F16)
        return vload_half(0, (const __global half *)buffer + index);
    if (type == TYPE_I8)
        return ((const __global char *)buffer)[index];
    if (type == TYPE_I32)
        return FROM_I32(, ((const __global int *)buffer)[index]);
    return ((const __global uchar *)buffer)[index];
}

static inline void store_typed1(int type, __global void *buffer, int index, float value)
{
    if (type == TYPE_F32)
        ((__global float *)buffer)[index] = value;
    else if (type == TYPE_F16)
        vstore_half(value, 0, (__global half *)buffer + index);
    else if (type == TYPE_I32)
        ((__global int *)buffer)[index] = TO_I32(, value);
    else
        ((__global uchar *)buffer)[index] = TO_BYTES(, type, value);
}

#define DEFINE_VECTOR_ACCESS(n)                                                                   \
    typedef float##n floats##n;                                                                   \
    typedef uchar##n __attribute__((aligned(1))) unaligned_bytes##n;                              \
                                                                                                  \
    static inline float##n load_typed##n(int type, const __global void *buffer, int index)        \
    {                                                                                             \
        if (type == TYPE_F32)                                                                     \
            return vload##n(0, (const __global float *)buffer + index);                           \
        if (type == TYPE_F16)                                                                     \
            return vload_half##n(0, (const __global half *)buffer + index);                       \
        if (type == TYPE_I8)                                                                      \
            return convert_float##n(vload##n(0, (const __global char *)buffer + index));          \
        if (type == TYPE_I32)                                                                     \
            return FROM_I32(n, vload##n(0, (const __global int *)buffer + index));                \
        return convert_float##n(vload##n(0, (const __global uchar *)buffer + index));             \
    }                                                                                             \
                                                                                                  \
    static inline void store_typed##n(int type, __global void *buffer, int index, float##n value) \
    {                                                                                             \
        if (type == TYPE_F32)                                                                     \
            vstore##n(value, 0, (__global float *)buffer + index);                                \
        else if (type == TYPE_F16)                                                                \
            vstore_half##n(value, 0, (__global half *)buffer + index);                            \
        else if (type == TYPE_I32)                                                                \
            vstore##n(TO_I32(n, value), 0, (__global int *)buffer + index);                       \
        else if (DEVICE_CPU) /* PoCL's vstore takes one byte at a time. */                        \
            *(__global unaligned_bytes##n *)((__global uchar *)buffer + index) =                  \
                TO_BYTES(n, type, value);                                                         \
        else                                                                                      \
            vstore##n(TO_BYTES(n, type, value), 0, (__global uchar *)buffer + index);             \
    }

DEFINE_VECTOR_ACCESS(2)
DEFINE_VECTOR_ACCESS(4)
DEFINE_VECTOR_ACCESS(8)
DEFINE_VECTOR_ACCESS(16)

#define FLOATS(width) PASTE(floats, width)
#define LOAD(T, buffer, index) load_typed1(T##_TYPE, buffer, index)
#define STORE(T, buffer, index, value) store_typed1(T##_TYPE, buffer, index, value)
#define LOAD_VECTOR(width, T, buffer, index) PASTE(load_typed, width)(T##_TYPE, buffer, index)
#define STORE_VECTOR(width, T, buffer, index, value) \
    PASTE(store_typed, width)(T##_TYPE, buffer, index, value)

// The activation. Its argument is evaluated more than once. OpenCL's max, min and clamp lose a
// NaN, which would hide a fault in an earlier layer, so these compare instead.

#define LARGER(a, b) (((a) > (b)) | ((a) != (a)) ? (a) : (b))
#define SMALLER(a, b) (((a) < (b)) | ((a) != (a)) ? (a) : (b))
#if HAS_TENSOR_CORES
// These GPUs have one instruction for it, which saves up to 15% of a 1x1 layer.
#define DEFINE_HALVED(name, n)                                                         \
    static inline __attribute__((overloadable)) float##n name(float##n v, float bound) \
    {                                                                                  \
        return (float##n)(name(v.lo, bound), name(v.hi, bound));                       \
    }
#define DEFINE_BOUNDED(name, instruction)                                        \
    static inline __attribute__((overloadable)) float name(float v, float bound) \
    {                                                                            \
        __asm__(instruction " %0, %0, %1;" : "+f"(v) : "f"(bound));              \
        return v;                                                                \
    }                                                                            \
    DEFINE_HALVED(name, 2) DEFINE_HALVED(name, 4) DEFINE_HALVED(name, 8) DEFINE_HALVED(name, 16)
DEFINE_BOUNDED(AT_LEAST, "max.NaN.f32")
DEFINE_BOUNDED(AT_MOST, "min.NaN.f32")
#else
#define AT_LEAST(v, least) ((v) < (least) ? (least) : (v))
#define AT_MOST(v, most) ((v) > (most) ? (most) : (v))
#endif
#define CLAMPED(v, least, most) AT_MOST(AT_LEAST(v, least), most)
#if HAS_TENSOR_CORES && OUTPUT_TYPE == TYPE_F16
// Beside tensor cores the exact forms can take as long as the product. These are within 4e-5, and
// the second is a fitted sigmoid.
#define SIGMOID_OF_EXP2(power) native_recip(1.0f + native_exp2(power))
#define SIGMOID(v) SIGMOID_OF_EXP2(-M_LOG2E_F *(v))
#define GELU_SLOPE(square) ((1.02459651e-3f * (square)-0.106838902f) * (square)-2.30105253f)
#define GELU(v) ((v)*SIGMOID_OF_EXP2((v)*GELU_SLOPE(fmin((v) * (v), 36.0f))))
#else
#define SIGMOID(v) (1.0f / (1.0f + exp(-(v))))
#define GELU(v) (0.5f * (v) * (1.0f + quick_erf((v)*M_SQRT1_2_F)))
#endif
#define GELU_TANH(v) ((v)*SIGMOID((v) * (1.59576912f + 0.0713548163f * (v) * (v))))
#define ELU(v) ((v) < 0.0f ? ACT_M * expm1(v) : (v))

#if ACT == ACT_NONE
#define ACTIVATE(v) (v)
#elif ACT == ACT_RELU
#define ACTIVATE(v) AT_LEAST(v, 0.0f)
#elif ACT == ACT_LEAKY
#define ACTIVATE(v) ((v) < 0.0f ? ACT_M * (v) : (v))
#elif ACT == ACT_CLAMP
#define ACTIVATE(v) CLAMPED(v, ACT_M, ACT_N)
#elif ACT == ACT_SIGMOID
#define ACTIVATE(v) SIGMOID(v)
#elif ACT == ACT_TANH
#define ACTIVATE(v) tanh(v)
#elif ACT == ACT_ELU
#define ACTIVATE(v) ELU(v)
#elif ACT == ACT_SELU
#define ACTIVATE(v) (ACT_N * ELU(v))
#elif ACT == ACT_HARD_SIGMOID
#define ACTIVATE(v) CLAMPED(ACT_M *(v) + ACT_N, 0.0f, 1.0f)
#elif ACT == ACT_HARD_SWISH
#define ACTIVATE(v) ((v)*CLAMPED((v) * (1.0f / 6) + 0.5f, 0.0f, 1.0f))
#elif ACT == ACT_SWISH
#define ACTIVATE(v) ((v)*SIGMOID(v))
#elif ACT == ACT_GELU
#include "erf.cl"
#define ACTIVATE(v) GELU(v)
#elif ACT == ACT_GELU_TANH
#define ACTIVATE(v) GELU_TANH(v)
#elif ACT == ACT_SOFTPLUS
#define ACTIVATE(v) (AT_LEAST(v, 0.0f) + log1p(exp(-fabs(v))))
#elif ACT == ACT_ABS
#define ACTIVATE(v) fabs(v)
#elif ACT == ACT_LINEAR
#define ACTIVATE(v) (ACT_M * (v) + ACT_N)
#endif

#if KIND == KIND_CONV || KIND == KIND_CONV_ELTWISE || KIND == KIND_FC
#include "epilogue.cl"
#endif
