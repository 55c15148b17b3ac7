// A matrix product of few rows for GPUs, which reads the right operand once, at the memory's speed.
// A work-item sums a share of the depth for four columns, and a work-group adds the shares up.
//
//   RUNS     of four columns, in a work-group
//   SLICES   work-items that share each sum
//   AHEAD    steps whose loads are in flight together
#include "matmul.cl"

#include "gpu_matrix.cl"

// The depth that a work-item takes in a step, so that neighbours read neighbouring runs.
#define STEP_K (RIGHT_TRANSPOSED ? 4 : 1)

INLINE void add_step(float4 *sums, int b, int f, int row, int column, int k, MATMUL_PARAMETERS)
{
    float4 right[STEP_K];
    UNROLLED (i, STEP_K)
        right[i] = RIGHT_RUN(b, f, k, column + i);
    UNROLLED (m, ROWS) {
        const int start = LEFT_INDEX(b, f, min(row + m, PRODUCT_ROWS - 1), 0);
#if RIGHT_TRANSPOSED
        const float4 left = LOAD_FOUR(INPUT, input, start, k, true);
        UNROLLED (i, 4)
            sums[m] += component(left, i) * across(right, i);
#else
        sums[m] +=
            (k < PRODUCT_DEPTH ? LOAD(INPUT, input, start + k * INPUT_PITCH_X) : 0) * right[0];
#endif
    }
}

__kernel WORK_GROUP void multiply(MATMUL_PARAMETERS)
{
    __local float4 shares[ROWS][SLICES][RUNS];
    const int id = get_local_id(0), group = get_group_id(0);
    const int run = RIGHT_TRANSPOSED ? id / SLICES : id % RUNS;
    const int slice = RIGHT_TRANSPOSED ? id % SLICES : id / RUNS;
    const int row = group % ROW_TILES * ROWS, first = group / ROW_TILES % COLUMN_TILES * RUNS * 4;
    const int matrix = group / (ROW_TILES * COLUMN_TILES), b = matrix / OUTPUT_F,
              f = matrix % OUTPUT_F;

    float4 sums[ROWS];
    UNROLLED (m, ROWS)
        sums[m] = 0;
    ROLLED (step, (PRODUCT_DEPTH + AHEAD * SLICES * STEP_K - 1) / (AHEAD * SLICES * STEP_K))
        UNROLLED (i, AHEAD)
            add_step(sums, b, f, row, first + run * 4,
                     ((step * AHEAD + i) * SLICES + slice) * STEP_K, MATMUL_ARGUMENTS);
    UNROLLED (m, ROWS)
        shares[m][slice][run] = sums[m];
    barrier(CLK_LOCAL_MEM_FENCE);

    // In two rounds: first SLICES become four.
    for (int i = id; i < ROWS * 4 * RUNS; i += THREADS) {
        __local float4 *own = &shares[i / (4 * RUNS)][i / RUNS % 4][i % RUNS];
        float4 sum = 0;
        for (int other = 0; other < SLICES; other += 4)
            sum += own[other * RUNS];
        *own = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = id; i < min(ROWS, PRODUCT_ROWS - row) * RUNS; i += THREADS) {
        __local const float4 *own = &shares[i / RUNS][0][i % RUNS];
        finish_four(own[0] + own[RUNS] + own[2 * RUNS] + own[3 * RUNS], b, f, row + i / RUNS,
                    first + i % RUNS * 4, MATMUL_ARGUMENTS);
    }
}
