// A tiled matrix product. At each step a work-group multiplies TILE_M x TILE_K of the operand by
// TILE_K x TILE_N of the weights out of local memory, while the next step's runs are on their way
// from global memory into registers. Local memory holds two steps, so one barrier a step is enough.
//
// The including file provides Window, window_at and operand_run, which say where the operand's rows
// are, and what gpu_block.cl needs.

#include "gpu_block.cl"

// Local memory holds the operand as [k][row]. Each four k start SKEW floats later than they would,
// so that the work-items that scatter one row's runs meet different banks.
#define QUAD_RUNS (TILE_M + SKEW / 4)
#define OPERAND_RUNS (TILE_M * TILE_K / 4)
#define WEIGHT_RUNS (TILE_N * TILE_K / 4)
#define WEIGHTS_START (QUAD_RUNS * TILE_K / 4)
#define STEP_RUNS (WEIGHTS_START + WEIGHT_RUNS)

// How many of `runs` each work-item moves, and whether it has an i-th one.
#define SHARE_OF(runs) (((runs) + THREADS - 1) / THREADS)
#define MOVES(runs, i) ((runs) % THREADS == 0 || share_index(i) < (runs))

typedef struct {
    float4 operand[SHARE_OF(OPERAND_RUNS)], weights[SHARE_OF(WEIGHT_RUNS)];
} Fetched;

INLINE uint share_index(int i)
{
    return (uint)get_local_id(0) % THREADS + i * THREADS;
}

// Neighbouring work-items fetch what is close in memory: a row's runs, or else a run's rows.
INLINE int fetched_row(int i)
{
    return OPERAND_ADJOINS ? share_index(i) / (TILE_K / 4) : share_index(i) % TILE_M;
}

INLINE int fetched_quad(int i)
{
    return OPERAND_ADJOINS ? share_index(i) % (TILE_K / 4) : share_index(i) / TILE_M;
}

INLINE void fetch(Fetched *fetched, const __global operand_t *operand, const Window *windows,
                  const __global packed_t *packed, Tile tile, int step)
{
    int k = (tile.part * STEPS + step) * TILE_K;
    packed += ((tile.panel * STEPS + step) * WEIGHT_RUNS + share_index(0)) * 4;
    UNROLLED (i, SHARE_OF(OPERAND_RUNS))
        if (MOVES(OPERAND_RUNS, i))
            fetched->operand[i] =
                operand_run(operand, windows[i], tile.matrix, k + fetched_quad(i) * 4);
    UNROLLED (i, SHARE_OF(WEIGHT_RUNS))
        if (MOVES(WEIGHT_RUNS, i))
            fetched->weights[i] = load_run(PACKED_TYPE, packed, i * THREADS * 4);
}

INLINE void stash(const Fetched *fetched, __local float4 *buffer)
{
    UNROLLED (i, SHARE_OF(OPERAND_RUNS)) {
        __local float *quad = (__local float *)(buffer + fetched_quad(i) * QUAD_RUNS);
        UNROLLED (k, 4)
            if (MOVES(OPERAND_RUNS, i))
                quad[k * TILE_M + fetched_row(i)] = component(fetched->operand[i], k);
    }
    UNROLLED (i, SHARE_OF(WEIGHT_RUNS))
        if (MOVES(WEIGHT_RUNS, i))
            buffer[WEIGHTS_START + share_index(i)] = fetched->weights[i];
}

// Unrolled in full: a loop here builds a little sooner, but runs 5% to 40% longer.
INLINE void multiply_step(float4 *sums, const __local float4 *buffer, Seat seat)
{
    const __local float4 *operand = buffer + seat.slice * (SLICE_K / 4) * QUAD_RUNS + seat.m;
    const __local float4 *weights =
        buffer + WEIGHTS_START + seat.slice * SLICE_K * (TILE_N / 4) + seat.n;
    UNROLLED (k, SLICE_K) {
        float4 rows[RUNS_M], columns[RUNS_N];
        UNROLLED (m, RUNS_M)
            rows[m] = operand[k / 4 * QUAD_RUNS + k % 4 * (TILE_M / 4) + m * LANES_M];
        UNROLLED (n, RUNS_N)
            columns[n] = weights[k * (TILE_N / 4) + n * LANES_N];
        add_outer_product(sums, rows, columns);
    }
}

__kernel WORK_GROUP void multiply(const __global operand_t *operand,
                                  const __global packed_t *packed, __global float4 *partial,
                                  EPILOGUE_PARAMETERS)
{
    __local float4 buffers[LOCAL_BYTES / 16];
    Tile tile = tile_at(get_group_id(0));
    Seat seat = seat_of_work_item();
    Window windows[SHARE_OF(OPERAND_RUNS)];
    UNROLLED (i, SHARE_OF(OPERAND_RUNS))
        windows[i] = window_at(tile.row + fetched_row(i));

    float4 sums[SUM_RUNS] = {0};
    Fetched fetched;
    fetch(&fetched, operand, windows, packed, tile, 0);
    ROLLED (step, STEPS) {
        __local float4 *buffer = buffers + (step & 1) * STEP_RUNS;
        stash(&fetched, buffer);
        // After the barrier, compilers would move the fetch to the end of the step.
        if (step + 1 < STEPS)
            fetch(&fetched, operand, windows, packed, tile, step + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        multiply_step(sums, buffer, seat);
    }
    if (SLICES > 1)
        barrier(CLK_LOCAL_MEM_FENCE);
    if (gather_slices(sums, SUM_RUNS, buffers))
        store_sums(sums, tile, seat, partial, EPILOGUE_ARGUMENTS);
}
