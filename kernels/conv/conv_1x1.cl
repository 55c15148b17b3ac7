// A 1x1 convolution in f32, where a pixel's features are neighbours in memory. It is then a plain
// matrix product whose rows need no rearranging, so they go to local memory by asynchronous copies
// that take no registers, several steps ahead.
//
//   BUFFERS   how many steps local memory holds
//
// The other tunables are those of conv_gemm_tiled.

#include "gpu_finish.cl"
#include "gpu_parts.cl"

#include "gpu_block.cl"
#include "gpu_copy.cl"

// A step holds [row][k] of the input and then [k][column] of the weights. A row has one spare run,
// and rows are dealt out in fours, so that neighbouring work-items read different banks.
#define ROW_RUNS (TILE_K / 4)
#define ROW_PITCH (ROW_RUNS + 1)
#define INPUT_RUNS (TILE_M * ROW_RUNS)
#define WEIGHT_RUNS (TILE_N * ROW_RUNS)
#define STEP_RUNS (TILE_M * ROW_PITCH + WEIGHT_RUNS)
#define SHARE_OF_ROWS ((INPUT_RUNS + THREADS - 1) / THREADS)

INLINE uint place_of_copy(int i)
{
    return ((uint)get_local_id(0) % THREADS + i * THREADS) / ROW_RUNS;
}

INLINE void copy_step(__local float4 *buffer, const __global float *input, const Window *windows,
                      const __global float4 *packed, Tile tile, int step)
{
    uint run = (uint)get_local_id(0) % ROW_RUNS;
    int k = (tile.part * STEPS + step) * TILE_K + run * 4;
    Tap tap = tap_at(k);
    UNROLLED (i, SHARE_OF_ROWS) {
        Pixel pixel = windows[i];
        bool wanted = move_to_tap(&pixel, tap) & IN_DEPTH(k);
        uint index = wanted ? input_index(pixel, tile.matrix, tap.f) : 0;
        copy_start(INPUT_RUNS % THREADS == 0 || place_of_copy(i) < TILE_M,
                   buffer + place_of_copy(i) * ROW_PITCH + run, input + index, wanted);
    }
    copy_stretch(true, buffer + TILE_M * ROW_PITCH,
                 packed + (tile.panel * STEPS + step) * WEIGHT_RUNS, WEIGHT_RUNS);
}

INLINE void multiply_step(float4 *sums, const __local float4 *buffer, Seat seat)
{
    const __local float4 *input = buffer + seat.m * ROW_PITCH + seat.slice * (SLICE_K / 4);
    const __local float4 *weights =
        buffer + TILE_M * ROW_PITCH + seat.slice * SLICE_K * (TILE_N / 4) + seat.n;
    UNROLLED (run, SLICE_K / 4) {
        float4 features[BLOCK_M];
        UNROLLED (m, BLOCK_M)
            features[m] = input[(m % 4 * (TILE_M / 4) + m / 4 * LANES_M) * ROW_PITCH + run];
        UNROLLED (k, 4) {
            float4 rows[RUNS_M], columns[RUNS_N];
            UNROLLED (m, RUNS_M)
                rows[m] = across(features + 4 * m, k);
            UNROLLED (n, RUNS_N)
                columns[n] = weights[(run * 4 + k) * (TILE_N / 4) + n * LANES_N];
            add_outer_product(sums, rows, columns);
        }
    }
}

__kernel WORK_GROUP void multiply(const __global float *input, const __global float4 *packed,
                                  __global float4 *partial, EPILOGUE_PARAMETERS)
{
    __local float4 ring[LOCAL_BYTES / 16];
    Tile tile = tile_at(get_group_id(0));
    Seat seat = seat_of_work_item();
    Window windows[SHARE_OF_ROWS];
    UNROLLED (i, SHARE_OF_ROWS)
        windows[i] = window_at(tile.row + place_of_copy(i) % (TILE_M / 4) * 4 +
                               place_of_copy(i) / (TILE_M / 4));
    UNROLLED (step, BUFFERS - 1) {
        if (step < STEPS)
            copy_step(ring + step * STEP_RUNS, input, windows, packed, tile, step);
        COPIES_COMMIT();
    }
    float4 sums[SUM_RUNS] = {0};
    ROLLED (step, STEPS) {
        COPIES_WAIT(BUFFERS - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        uint ahead = step + BUFFERS - 1;
        if (ahead < STEPS)
            copy_step(ring + ahead % BUFFERS * STEP_RUNS, input, windows, packed, tile, ahead);
        COPIES_COMMIT();
        multiply_step(sums, ring + (uint)step % BUFFERS * STEP_RUNS, seat);
    }
    if (SLICES > 1)
        barrier(CLK_LOCAL_MEM_FENCE);
    if (gather_slices(sums, SUM_RUNS, ring))
        store_sums(sums, tile, seat, partial, EPILOGUE_ARGUMENTS);
}
