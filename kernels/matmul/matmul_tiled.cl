// A matrix product for GPUs. A work-group has a tile of one matrix, and takes the depth in steps
// through local memory. The next step is loaded into registers while this one is multiplied.
//
//   TILE_M, TILE_N     rows and columns of a work-group
//   BLOCK_M, BLOCK_N   those of a work-item, in runs of four that are spread over the tile
//   SLICES             work-items that share each sum, for products with few outputs
//   SLICE_K            the depth that each takes in a step
#include "matmul.cl"

#include "gpu_matrix.cl"

#define LEFT_TRANSPOSED (INPUT_PITCH_Y == 1 && INPUT_Y > 1)
#define LOADS(tile) (((tile)*TILE_K / 4 + THREADS - 1) / THREADS)
#define RUNS_M (BLOCK_M / 4)
#define RUNS_N (BLOCK_N / 4)

// In local memory each k has a line of rows or of columns, and a run more, to spread the banks.
#define LINE(tile) ((tile) / 4 + 1)

// Where run number `run` of a step starts: x along the tile, and y along the depth.
INLINE int2 run_start(int run, int tile, bool along_depth)
{
    return along_depth ? (int2)(run / (TILE_K / 4), run % (TILE_K / 4) * 4)
                       : (int2)(run % (tile / 4) * 4, run / (tile / 4));
}

INLINE bool run_exists(int run, int tile)
{
    return tile * TILE_K / 4 % THREADS == 0 || run < tile * TILE_K / 4;
}

INLINE void load_step(float4 *left, float4 *right, int b, int f, int row, int column, int k,
                      MATMUL_PARAMETERS)
{
    UNROLLED (i, LOADS(TILE_M)) {
        const int run = get_local_id(0) + i * THREADS;
        const int2 at = (int2)(row, k) + run_start(run, TILE_M, !LEFT_TRANSPOSED);
        const bool exists = run_exists(run, TILE_M);
        left[i] = LEFT_TRANSPOSED
                      ? load_four(INPUT_TYPE, input, LEFT_INDEX(b, f, at.x, at.y), 1,
                                  RUNS_ALONG(INPUT, Y, X),
                                  exists && at.y < PRODUCT_DEPTH ? PRODUCT_ROWS - at.x : 0)
                      : LOAD_FOUR(INPUT, input, LEFT_INDEX(b, f, at.x, 0), at.y,
                                  exists && at.x < PRODUCT_ROWS);
    }
    UNROLLED (i, LOADS(TILE_N)) {
        const int run = get_local_id(0) + i * THREADS;
        const int2 at = (int2)(column, k) + run_start(run, TILE_N, RIGHT_TRANSPOSED);
        right[i] = run_exists(run, TILE_N) ? RIGHT_RUN(b, f, at.y, at.x) : (float4)0;
    }
}

INLINE void keep_run(__local float4 *lines, int tile, bool along_depth, int run, float4 values)
{
    const int2 at = run_start(run, tile, along_depth);
    if (run_exists(run, tile) && !along_depth)
        lines[at.y * LINE(tile) + at.x / 4] = values;
    UNROLLED (j, along_depth ? 4 : 0)
        if (run_exists(run, tile))
            ((__local float *)lines)[(at.y + j) * LINE(tile) * 4 + at.x] = component(values, j);
}

__kernel WORK_GROUP void multiply(MATMUL_PARAMETERS)
{
    __local float4 shared[LOCAL_BYTES / 16];
    __local float4 *lefts = shared, *rights = shared + TILE_K * LINE(TILE_M);
    const int group = get_group_id(0), lane = get_local_id(0) % LANES,
              slice = get_local_id(0) / LANES;
    const int row = group % ROW_TILES * TILE_M, column = group / ROW_TILES % COLUMN_TILES * TILE_N;
    const int matrix = group / (ROW_TILES * COLUMN_TILES), b = matrix / OUTPUT_F,
              f = matrix % OUTPUT_F;
    const int across_n = TILE_N / BLOCK_N, across_m = TILE_M / BLOCK_M;
    const int my_n = lane % across_n, my_m = lane / across_n;

    float4 sums[BLOCK_M][RUNS_N], left[LOADS(TILE_M)], right[LOADS(TILE_N)];
    UNROLLED (m, BLOCK_M)
        UNROLLED (n, RUNS_N)
            sums[m][n] = 0;
    load_step(left, right, b, f, row, column, 0, MATMUL_ARGUMENTS);
    ROLLED (step, (PRODUCT_DEPTH + TILE_K - 1) / TILE_K) {
        UNROLLED (i, LOADS(TILE_M))
            keep_run(lefts, TILE_M, !LEFT_TRANSPOSED, get_local_id(0) + i * THREADS, left[i]);
        UNROLLED (i, LOADS(TILE_N))
            keep_run(rights, TILE_N, RIGHT_TRANSPOSED, get_local_id(0) + i * THREADS, right[i]);
        barrier(CLK_LOCAL_MEM_FENCE);
        load_step(left, right, b, f, row, column, (step + 1) * TILE_K, MATMUL_ARGUMENTS);
        UNROLLED (i, SLICE_K) {
            const int k = slice * SLICE_K + i;
            float4 rows[RUNS_M], columns[RUNS_N];
            UNROLLED (m, RUNS_M)
                rows[m] = lefts[k * LINE(TILE_M) + my_m + m * across_m];
            UNROLLED (n, RUNS_N)
                columns[n] = rights[k * LINE(TILE_N) + my_n + n * across_n];
            UNROLLED (m, BLOCK_M)
                UNROLLED (n, RUNS_N)
                    sums[m][n] += component(rows[m / 4], m % 4) * columns[n];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#if SLICES > 1
    UNROLLED (i, BLOCK_M * RUNS_N)
        if (slice)
            shared[((slice - 1) * BLOCK_M * RUNS_N + i) * LANES + lane] =
                sums[i / RUNS_N][i % RUNS_N];
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED (other, slice ? 0 : SLICES - 1)
        UNROLLED (i, BLOCK_M * RUNS_N)
            sums[i / RUNS_N][i % RUNS_N] += shared[(other * BLOCK_M * RUNS_N + i) * LANES + lane];
#endif
    UNROLLED (m, BLOCK_M) {
        const int own_row = row + (my_m + m / 4 * across_m) * 4 + m % 4;
        UNROLLED (n, RUNS_N)
            if (!slice && own_row < PRODUCT_ROWS)
                finish_four(sums[m][n], b, f, own_row, column + (my_n + n * across_n) * 4,
                            MATMUL_ARGUMENTS);
    }
}
