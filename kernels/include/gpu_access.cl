// Runs of four values, moved by one instruction. GPU compilers split vload4 and vstore4 into single
// elements, because those promise no alignment; these functions are for runs that are aligned.

#include "loops.cl"
#include "tensor.cl"

// The hint keeps Intel's CPU compiler from vectorising across work-items, which it can get wrong.
#define WORK_GROUP __attribute__((reqd_work_group_size(THREADS, 1, 1), vec_type_hint(float4)))

#define AXIS_ALIGNED(T, axis) (T##_##axis == 1 || T##_PITCH_##axis % 4 == 0)

// Whether four features, from a multiple of four, are one aligned run at every pixel.
#define FEATURES_ALIGNED(T)                                                                      \
    (FEATURES_ADJOIN(T, 4) && T##_OFFSET % 4 == 0 && AXIS_ALIGNED(T, B) && AXIS_ALIGNED(T, Y) && \
     AXIS_ALIGNED(T, X))

// The same for four columns in every row, and for four pixels counted through a whole plane.
#define PLANES_ALIGNED(T) \
    (T##_PITCH_X == 1 && T##_OFFSET % 4 == 0 && AXIS_ALIGNED(T, B) && AXIS_ALIGNED(T, F))
#define COLUMNS_ALIGNED(T) (PLANES_ALIGNED(T) && T##_X % 4 == 0 && AXIS_ALIGNED(T, Y))
#define PIXELS_ALIGNED(T) (PLANES_ALIGNED(T) && T##_PITCH_Y == T##_X && T##_Y * T##_X % 4 == 0)

INLINE float4 load_run(int type, const __global void *buffer, int index)
{
    if (type == TYPE_F32)
        return *(const __global float4 *)((const __global float *)buffer + index);
#if HAS_INLINE_PTX
    uint2 bits = *(const __global uint2 *)((const __global half *)buffer + index);
    float a, b, c, d;
    __asm__("{ .reg .f16 a, b, c, d; mov.b32 {a, b}, %4; mov.b32 {c, d}, %5;"
            "cvt.f32.f16 %0, a; cvt.f32.f16 %1, b; cvt.f32.f16 %2, c; cvt.f32.f16 %3, d; }"
            : "=f"(a), "=f"(b), "=f"(c), "=f"(d)
            : "r"(bits.x), "r"(bits.y));
    return (float4)(a, b, c, d);
#else
    return vloada_half4(0, (const __global half *)buffer + index);
#endif
}

INLINE void store_run(int type, __global void *buffer, int index, float4 run)
{
    if (type == TYPE_F32) {
        *(__global float4 *)((__global float *)buffer + index) = run;
        return;
    }
#if HAS_TENSOR_CORES
    uint low, high;
    __asm__("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(low) : "f"(run.x), "f"(run.y));
    __asm__("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(high) : "f"(run.z), "f"(run.w));
    *(__global uint2 *)((__global half *)buffer + index) = (uint2)(low, high);
#else
    vstorea_half4(run, 0, (__global half *)buffer + index);
#endif
}

// `which` is a constant once loops are unrolled.
INLINE float component(float4 run, int which)
{
    return which == 0 ? run.x : which == 1 ? run.y : which == 2 ? run.z : run.w;
}

// One component of each of four runs.
INLINE float4 across(const float4 *runs, int which)
{
    return (float4)(component(runs[0], which), component(runs[1], which), component(runs[2], which),
                    component(runs[3], which));
}

#define GROUP_OUTPUTS (OUTPUT_F / GROUPS)

// Finishes four features of a group from `column`, a multiple of four, as far as the group has
// them.
INLINE void store_feature_run(float4 sums, int b, int group, int column, int y, int x,
                              EPILOGUE_PARAMETERS)
{
    int f = group * GROUP_OUTPUTS + column;
    if (FEATURES_ALIGNED(OUTPUT) && FEATURES_WHOLE(4) && GROUP_OUTPUTS % 4 == 0) {
        if (column < GROUP_OUTPUTS)
            store_run(OUTPUT_TYPE, output, INDEX_OF(OUTPUT, b, f, y, x),
                      FINISH_FEATURES(4, sums, b, f, y, x));
        return;
    }
    UNROLLED (i, 4)
        if (column + i < GROUP_OUTPUTS)
            store_output(component(sums, i), b, f + i, y, x, EPILOGUE_ARGUMENTS);
}

// Finishes four columns from x, a multiple of four, as far as the row has them.
INLINE void store_column_run(float4 sums, int b, int f, int y, int x, EPILOGUE_PARAMETERS)
{
    if (!(COLUMNS_ALIGNED(OUTPUT) && COLUMNS_WHOLE))
        STORE_COLUMNS(4, sums, b, f, y, x);
    else if (x < OUTPUT_X)
        store_run(OUTPUT_TYPE, output, INDEX_OF(OUTPUT, b, f, y, x),
                  FINISH_COLUMNS(4, sums, b, f, y, x));
}

// Finishes four columns of four features, in runs that lie the way the output does.
INLINE void store_square(const float4 *sums, int b, int group, int column, int y, int x,
                         EPILOGUE_PARAMETERS)
{
    UNROLLED (i, 4) {
        if (OUTPUT_PITCH_X == 1 && column + i < GROUP_OUTPUTS)
            store_column_run(across(sums, i), b, group * GROUP_OUTPUTS + column + i, y, x,
                             EPILOGUE_ARGUMENTS);
        if (OUTPUT_PITCH_X != 1 && x + i < OUTPUT_X)
            store_feature_run(sums[i], b, group, column, y, x + i, EPILOGUE_ARGUMENTS);
    }
}
