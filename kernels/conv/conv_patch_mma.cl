// A convolution of stride 1 in f16 on NVIDIA's tensor cores. Where conv_gemm_mma copies a pixel
// once for each tap, this copies the patch under a tile once, 32 features at a time, and every tap
// reads it from local memory. The weights go straight to registers, so a barrier comes only once a
// filter.
//
//   WARPS_M, WARPS_N   the warps of a slice, along the output's pixels and along its features
//
// WARP_M, WARP_N, SLICES and PARTS are as in conv_gemm_mma.

#include "gpu_mma_tile.cl"

// Positions count through the padded input, image after image, in lines of LINE pixels and images
// of LINES lines. The padding after one line or image is also the padding before the next. A tile's
// patch is then one stretch of PATCH positions, and a tap is a fixed distance.
INLINE int position_of_row(int row)
{
    Pixel pixel = output_pixel(min(row, ROWS - 1));
    return (pixel.b * LINES + pixel.y) * LINE + pixel.x;
}

// A step is [slice][position][4] slots of 16 bytes.
#define STEP_SLOTS (SLICES * PATCH * 4)

// Each slice copies its own features.
INLINE void copy_step(__local uint4 *patch, const __global half *source, Tile tile, int step)
{
    uint id = (uint)get_local_id(0) % LANES, slice = (uint)get_local_id(0) / LANES;
    int f = (tile.part * STEPS + step) * TILE_K + slice * 32 + id % 4 * 8;
    UNROLLED (i, (PATCH * 4 + LANES - 1) / LANES) {
        uint place = (id + i * LANES) / 4, position = position_of_row(tile.row) + place;
        Pixel pixel = {position / (LINE * LINES), position / LINE % LINES - PAD_TOP,
                       position % LINE - PAD_LEFT};
        bool wanted = (pixel.b < INPUT_B) & ((uint)pixel.y < INPUT_Y) & ((uint)pixel.x < INPUT_X) &
                      (FEATURES == PADDED_FEATURES || f < FEATURES);
        uint index = wanted ? source_index(pixel, tile.matrix, f) : 0;
        copy_start(place < PATCH, patch + id + i * LANES, source + index, wanted);
    }
    COPIES_COMMIT();
}

INLINE void load_weights(Fragment *weights, const __global uint4 *packed)
{
    UNROLLED (n, WARP_N / 8)
        LOAD_FRAGMENT(weights[n], OF_WEIGHTS, lane, (packed + lane)[n * 32]);
}

// The slot of a lane's pixel under the first tap, for the m-th eight of the warp's rows.
INLINE int slot_of_lane(Tile tile, int row, int m, uint lane)
{
    row += tile.row + row_in_place(m * 8) + row_in_place(lane / 4);
    return (position_of_row(row) - position_of_row(tile.row)) * 4 + lane % 4;
}

INLINE void multiply_tap(float4 sums[WARP_N / 16][WARP_M / 8], const __local uint4 *patch,
                         const Fragment *weights, Tile tile, int row)
{
    UNROLLED (m, WARP_M / 8) {
        Fragment pixels;
        LOAD_FRAGMENT(pixels, OF_PIXELS, lane, patch[slot_of_lane(tile, row, m, lane)]);
        UNROLLED (second, 2)
            UNROLLED (n, WARP_N / 16)
                sums[n][m] =
                    multiply_fragments(sums[n][m], weights + n * 2 + second, &pixels, second);
    }
}

__kernel WORK_GROUP void multiply(const __global half *input, const __global half *repacked,
                                  const __global uint4 *packed, __global float4 *partial,
                                  EPILOGUE_PARAMETERS)
{
    __local uint4 patches[LOCAL_BYTES / 16];
    const __global half *source = REPACKED ? repacked : input;
    Tile tile = tile_at(get_group_id(0));
    uint id = (uint)get_local_id(0) % THREADS, seat = id % LANES / 32, slice = id / LANES;
    int row = seat / WARPS_N * WARP_M, column = seat % WARPS_N * WARP_N;
    __local uint4 *patch = patches + slice * PATCH * 4;
    packed += ((tile.panel * STEPS * TAPS * SLICES + slice) * TILE_N + column) * 4;

    Fragment weights[WARP_N / 8], next[WARP_N / 8];
    load_weights(next, packed);
    copy_step(patch, source, tile, 0);
    float4 sums[WARP_N / 16][WARP_M / 8] = {{0}};
    ROLLED (step, STEPS) {
        COPIES_WAIT(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step + 1 < STEPS)
            copy_step(patch + (~step & 1) * STEP_SLOTS, source, tile, step + 1);
        UNROLLED (tap, TAPS) {
            UNROLLED (n, WARP_N / 8)
                weights[n] = next[n];
            if (tap + 1 < TAPS || step + 1 < STEPS)
                packed += SLICES * TILE_N * 4;
            load_weights(next, packed);
            int distance = tap / K_X * DILATION_Y * LINE + tap % K_X * DILATION_X;
            multiply_tap(sums, patch + (step & 1) * STEP_SLOTS + distance * 4, weights, tile, row);
        }
    }
    finish_tile(sums, patches, tile, row, column, partial, EPILOGUE_ARGUMENTS);
}
