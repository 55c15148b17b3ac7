// Normalises rows along x, as a transformer does. A team reads its row once and keeps it in
// registers. Values are measured from the row's first, so a large mean costs no digits.
//
//   TEAM   the work-items that share a row
#include "gpu_runs.cl"

// An operand has the whole row, and is broadcast along any other axis.
#define RUN_OF(T, buffer, x)   \
    load_run(T##_TYPE, buffer, \
             INDEX_OF(T, T##_B > 1 ? b : 0, T##_F > 1 ? f : 0, T##_Y > 1 ? y : 0, x))
#if INPUTS >= 4
#define VALUES_AT(x) (RUN_OF(INPUT, input, x) + RUN_OF(INPUT4, addend, x))
#else
#define VALUES_AT(x) RUN_OF(INPUT, input, x)
#endif

// A warp adds its lanes by itself, where the device can.
#define LANES_ADDED (HAS_INLINE_PTX ? 32 : 1)

INLINE float sum_team(float4 run, __local float *shared)
{
    float sum = run.x + run.y + run.z + run.w;
#if HAS_INLINE_PTX
    UNROLLED (i, 5) {
        float other;
        __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;"
                         : "=f"(other)
                         : "f"(sum), "r"(1 << i));
        sum += other;
    }
#endif
    if (TEAM == LANES_ADDED)
        return sum;
    uint id = get_local_id(0);
    shared[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (int i = 0; i < TEAM; i += LANES_ADDED)
        sum += shared[id / TEAM * TEAM + i];
    return sum;
}

__kernel WORK_GROUP void norm(const __global input_t *restrict input,
                              const __global void *restrict gain,
                              const __global void *restrict bias,
                              const __global void *restrict addend,
                              __global output_t *restrict output)
{
    __local float shared[2][THREADS];
    uint own = (uint)get_global_id(0) / TEAM, row = min(own, ROWS - 1u);
    int b = row / (INPUT_F * INPUT_Y), f = row / INPUT_Y % INPUT_F, y = row % INPUT_Y;
    int first = (uint)get_local_id(0) % TEAM * 4;
#define X_OF(i) (first + (i)*TEAM * 4)
#define EXISTS(i) (INPUT_X % (TEAM * 4) == 0 || X_OF(i) < INPUT_X)

    float origin = MODE == MODE_LAYER ? VALUES_AT(0).x : 0;
    float4 runs[RUNS], sums = 0, squares = 0;
    UNROLLED (i, RUNS) {
        runs[i] = EXISTS(i) ? VALUES_AT(X_OF(i)) - origin : (float4)0;
        sums += runs[i];
    }
    float mean = MODE == MODE_LAYER ? sum_team(sums, shared[0]) / INPUT_X : 0;
    UNROLLED (i, RUNS) {
        runs[i] -= EXISTS(i) ? mean : 0;
        squares += runs[i] * runs[i];
    }
    float total = sum_team(squares, shared[1]);
    float factor =
        rsqrt(MODE == MODE_L2 ? AT_LEAST(total, NORM_EPSILON) : total / INPUT_X + NORM_EPSILON);
    UNROLLED (i, RUNS) {
        int x = EXISTS(i) ? X_OF(i) : 0;
        float4 run = runs[i] * factor;
#if INPUTS >= 2
        run *= RUN_OF(INPUT2, gain, x);
#endif
#if INPUTS >= 3
        run += RUN_OF(INPUT3, bias, x);
#endif
        if (EXISTS(i) && own < ROWS)
            store_run(OUTPUT_TYPE, output, INDEX_OF(OUTPUT, b, f, y, x), ACTIVATE(run));
    }
}
