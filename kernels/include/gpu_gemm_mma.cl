// The matrix product of gpu_product.cl in f16 on tensor cores, summed in f32. A warp computes
// WARP_M rows by WARP_N columns of the tile. Local memory is a ring of BUFFERS steps, which
// asynchronous copies fill ahead of the products. A step is made of slabs of 32 k.

#include "gpu_mma_tile.cl"

// A slot is 16 bytes. A step holds [slab][row][4] slots of pixels, and then the weights as packed.
#define ROW_SLOTS (TILE_K / 8)
#define PIXEL_SLOTS (TILE_M * ROW_SLOTS)
#define WEIGHT_SLOTS (TILE_N * ROW_SLOTS)
#define STEP_SLOTS (PIXEL_SLOTS + WEIGHT_SLOTS)
#define SHARE_OF(slots) (((slots) + THREADS - 1) / THREADS)

// Odd slabs swap their rows in pairs, so that the copies of one row meet different banks.
#define FLIP(slab) ((slab) % 2 * 4)

INLINE void copy_step(__local uint4 *buffer, const __global half *source, const Window *windows,
                      const __global uint4 *packed, Tile tile, int step)
{
    uint id = (uint)get_local_id(0) % THREADS, slab = id % ROW_SLOTS / 4;
    int k = (tile.part * STEPS + step) * TILE_K + id % ROW_SLOTS * 8;
    Tap tap = tap_at(k);
    UNROLLED (i, SHARE_OF(PIXEL_SLOTS)) {
        uint place = (id + i * THREADS) / ROW_SLOTS;
        Pixel pixel = windows[i];
        bool wanted = move_to_tap(&pixel, tap) & IN_DEPTH(k);
        uint index = wanted ? source_index(pixel, tile.matrix, tap.f) : 0;
        copy_start(step < STEPS && (PIXEL_SLOTS % THREADS == 0 || place < TILE_M),
                   buffer + slab * TILE_M * 4 + ((place * 4 + id % 4) ^ FLIP(slab)), source + index,
                   wanted);
    }
    copy_stretch(step < STEPS, buffer + PIXEL_SLOTS,
                 packed + (tile.panel * STEPS + step) * WEIGHT_SLOTS, WEIGHT_SLOTS);
}

// A warp's share of the tile, and its operands for one slab. They come in halves, so that one half
// can be loaded while the other is multiplied, without a second set of registers.
#define HALF_M (WARP_M / 16)
#define HALF_N (WARP_N / 32)
#define SLABS (SLICE_K / 32)

typedef struct {
    int row, column, slab; // the first of each
    Fragment pixels[2][HALF_M], weights[2][HALF_N * 2];
} Warp;

INLINE void load_pixels(Warp *warp, int which, const __local uint4 *buffer, int slab)
{
    slab += warp->slab;
    buffer += (slab * TILE_M + warp->row + which * WARP_M / 2) * 4;
    UNROLLED (m, HALF_M)
        LOAD_FRAGMENT(warp->pixels[which][m], OF_PIXELS, lane,
                      (buffer + m * 32)[lane ^ FLIP(slab)]);
}

INLINE void load_weights(Warp *warp, int which, const __local uint4 *buffer, int slab)
{
    buffer += PIXEL_SLOTS + ((warp->slab + slab) * TILE_N + warp->column + which * WARP_N / 2) * 4;
    UNROLLED (n, HALF_N * 2)
        LOAD_FRAGMENT(warp->weights[which][n], OF_WEIGHTS, lane, (buffer + n * 32)[lane]);
}

INLINE void multiply_halves(float4 sums[WARP_N / 16][WARP_M / 8], const Warp *warp, int pixels,
                            int weights)
{
    UNROLLED (second, 2)
        UNROLLED (n, HALF_N)
            UNROLLED (m, HALF_M) {
                float4 *sum = &sums[weights * HALF_N + n][pixels * HALF_M + m];
                *sum = multiply_fragments(*sum, &warp->weights[weights][n * 2 + second],
                                          &warp->pixels[pixels][m], second);
            }
}

__kernel WORK_GROUP void multiply(const __global half *input, const __global half *repacked,
                                  const __global uint4 *packed, __global float4 *partial,
                                  EPILOGUE_PARAMETERS)
{
    __local uint4 ring[LOCAL_BYTES / 16];
    const __global half *source = REPACKED ? repacked : input;
    Tile tile = tile_at(get_group_id(0));
    uint id = (uint)get_local_id(0) % THREADS, seat = id % LANES / 32;
    Warp warp;
    warp.row = seat / (TILE_N / WARP_N) * WARP_M, warp.column = seat % (TILE_N / WARP_N) * WARP_N;
    warp.slab = id / LANES * SLABS;
    Window windows[SHARE_OF(PIXEL_SLOTS)];
    UNROLLED (i, SHARE_OF(PIXEL_SLOTS))
        windows[i] = window_at(tile.row + row_in_place((id + i * THREADS) / ROW_SLOTS));

    UNROLLED (step, BUFFERS) {
        if (step < STEPS)
            copy_step(ring + step * STEP_SLOTS, source, windows, packed, tile, step);
        COPIES_COMMIT();
    }
    COPIES_WAIT(BUFFERS - 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    load_pixels(&warp, 0, ring, 0);
    load_weights(&warp, 0, ring, 0);

    float4 sums[WARP_N / 16][WARP_M / 8] = {{0}};
    uint position = 0;
    ROLLED (step, STEPS) {
        __local uint4 *buffer = ring + position;
        position =
            position + STEP_SLOTS < min(BUFFERS, STEPS) * STEP_SLOTS ? position + STEP_SLOTS : 0;
        UNROLLED (slab, SLABS) {
            bool last = slab == SLABS - 1;
            load_weights(&warp, 1, buffer, slab);
            load_pixels(&warp, 1, buffer, slab);
            multiply_halves(sums, &warp, 0, 0);
            multiply_halves(sums, &warp, 0, 1);
            // Past this barrier the next step has arrived, and nobody reads this one any more.
            if (last) {
                COPIES_WAIT(BUFFERS - 2);
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            load_pixels(&warp, 0, last ? ring + position : buffer, (slab + 1) % SLABS);
            multiply_halves(sums, &warp, 1, 0);
            load_weights(&warp, 0, last ? ring + position : buffer, (slab + 1) % SLABS);
            if (last && STEPS > BUFFERS)
                copy_step(buffer, source, windows, packed, tile, step + BUFFERS);
            multiply_halves(sums, &warp, 1, 1);
        }
        COPIES_COMMIT();
    }
    finish_tile(sums, ring, tile, warp.row, warp.column, partial, EPILOGUE_ARGUMENTS);
}
