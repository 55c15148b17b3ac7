// A convolution, an fc or a matmul with weights as a matrix product on Hopper's tensor cores. One
// warp copies weights and others copy pixels, each into a ring in local memory, while warpgroups
// multiply. A work-group takes tile after tile, so the next one's copies overlap this one's stores.
//
// f32 is split into two bf16 values, and three of their four products are summed, which keeps 16
// bits of each. With math=tf32 it is rounded to 11 bits instead.
//
//   GROUP_M              a warpgroup's pixels; it has 64 output features
//   GROUPS_M, GROUPS_N   the warpgroups along the pixels and along the features
//   PATCHED              the patch under a tile is copied once, and not once for each tap
//   COPY_WARPS           how many warps copy pixels
//   BUFFERS              the length of the weights' ring, and without PATCHED of the pixels'
//   DEFERRED             the outputs wait in local memory, to be stored during the next tile
//   COPIES_BYPASS        the copies of pixels bypass the first-level cache
//   RESIDENT             how many work-groups share a compute unit
//   PARTS                how many work-groups share each sum; a second stage then adds the parts

#if INPUT_TYPE == TYPE_F32
#define OPERANDS (SPLIT_TERMS ? OPERANDS_BF16 : OPERANDS_TF32)
#else
#define OPERANDS \
    (INPUT_TYPE == TYPE_F16 ? OPERANDS_F16 : INPUT_TYPE == TYPE_I8 ? OPERANDS_I8 : OPERANDS_U8)
#endif

#if KIND == KIND_FC
#define FLAT 0
#endif

#include "gpu_any_product.cl"

#include "gpu_wgmma_deferred.cl"
#include "gpu_wgmma_finish.cl"

#define MULTIPLYING_WARPS (4 * GROUPS_M * GROUPS_N)

// Of a line. The rest is zeros, where the whole sum takes less than one.
#define FILLED_BYTES ((PATCHED ? FEATURES : DEPTH) * INPUT_BYTES)

enum { MULTIPLIES = 1, COPIES_WEIGHTS = 2, COPIES_PIXELS = 4, EVERY_ROLE = 7 };

INLINE int role_of(uint warp)
{
    return warp < MULTIPLYING_WARPS    ? MULTIPLIES
           : warp > MULTIPLYING_WARPS  ? COPIES_PIXELS
           : get_local_id(0) % 32 == 0 ? COPIES_WEIGHTS
                                       : 0;
}

// Without Hopper's barriers, all work-items run every role's code and take turns.
#define DOES(role) (roles == EVERY_ROLE ? role_of(warp) == (role) : roles == (role))
#define TAKE_TURNS()         \
    if (roles == EVERY_ROLE) \
    barrier(CLK_LOCAL_MEM_FENCE)

INLINE void multiply_step(float *sums, const Ring *weights, const Ring *pixels, uint group, int tap)
{
    uint column = group % GROUPS_N * 64, row = group / GROUPS_N * GROUP_M + TAP_DISTANCE(tap);
    PRODUCTS_BEGIN();
    // With SPLIT_TERMS: leading by leading, then each remainder by the other's leading value.
    UNROLLED (i, SPLIT_TERMS ? 6 : min(4, (int)(FILLED_BYTES + 31) / 32))
        MULTIPLY(
            sums, GROUP_M, true, describe_matrix(ring_buffer(weights), column, 2 * (i % 4)),
            describe_matrix(ring_buffer(pixels), row, 2 * (SPLIT_TERMS && i >= 2 ? i - 2 : i)));
    PRODUCTS_COMMIT();
}

INLINE void work(int roles, uint warp, Ring weight_ring, Ring pixel_ring, __local uint4 *stages,
                 const __global input_t *input, const __global weights_t *weights,
                 const __global uint4 *packed, const __global int4 *zeros, __global float4 *partial,
                 EPILOGUE_PARAMETERS)
{
    uint group = warp / 4, copier = (uint)get_local_id(0) - 32 * (MULTIPLYING_WARPS + 1);
    // Beyond every slot for the others, which PoCL 3.1 lets into the branches that store.
    uint id = DOES(MULTIPLIES) ? (uint)get_local_id(0) % 128 : 1 << 16;
    __local uint4 *stage = stages + group * STAGE_SLOTS;
    Tile finished = {0};
    ROLLED (turn, (TILES * PARTS - (int)get_group_id(0) + WORK_GROUPS - 1) / WORK_GROUPS) {
        Tile tile = tile_at(get_group_id(0) + turn * WORK_GROUPS);
        const __global uint4 *panel = packed + tile.panel * (STEPS * PATCH_TAPS * TILE_N * 8);
        Tile share = tile;
        share.row += group / GROUPS_N * GROUP_M, share.column += group % GROUPS_N * 64;
        RunFactors factors = {0};
        Sources sources;
        float sums[GROUP_M / 2] = {0};
        if (DOES(COPIES_PIXELS))
            find_sources(&sources, tile, copier / 8);
        if (DOES(MULTIPLIES)) {
            TO_REGISTERS(sums, GROUP_M);
            if (DEFERS)
                factors = pair_factors(share, id, zeros, EPILOGUE_ARGUMENTS);
        }
        ROLLED (step, STEPS) {
            if (DOES(COPIES_PIXELS))
                fill_pixels(&pixel_ring, input, zeros, &sources, tile, step, copier);
            if (DOES(MULTIPLIES))
                ring_wait_full(&pixel_ring);
            ROLLED (tap, PATCH_TAPS) {
                if (DOES(COPIES_WEIGHTS)) {
                    ring_wait_empty(&weight_ring);
                    ring_copy(&weight_ring, panel + (step * PATCH_TAPS + tap) * TILE_N * 8);
                }
                TAKE_TURNS();
                if (DOES(MULTIPLIES)) {
                    ring_wait_full(&weight_ring);
                    multiply_step(sums, &weight_ring, &pixel_ring, group, tap);
                    PRODUCTS_WAIT(1);
                    ring_release_previous(&weight_ring, step + tap > 0);
                    ring_release_previous(&pixel_ring, (step > 0) & (tap == 0));
                    if (DEFERS)
                        store_some_slots(stage, finished, turn > 0, share, step * PATCH_TAPS + tap,
                                         STEPS * PATCH_TAPS, id, EPILOGUE_ARGUMENTS);
                }
                TAKE_TURNS();
                ring_advance(&weight_ring);
            }
            ring_advance(&pixel_ring);
        }
        if (roles & MULTIPLIES) {
            PRODUCTS_WAIT(0);
            FROM_REGISTERS(sums, GROUP_M);
            ring_release_previous(&weight_ring, true);
            ring_release_previous(&pixel_ring, true);
            if (DEFERS)
                stage_outputs(DOES(MULTIPLIES), sums, factors, stage, id, EPILOGUE_ARGUMENTS);
            else
                finish_sums(DOES(MULTIPLIES), sums, (__local float *)stage, share, input, weights,
                            zeros, partial, EPILOGUE_ARGUMENTS);
            finished = share;
        }
    }
    if (DEFERS && DOES(MULTIPLIES))
        UNROLLED (nth, SLOTS_EACH)
            store_slot(stage, finished, nth, id, output);
}

__kernel WORK_GROUP void multiply(const __global input_t *input, const __global weights_t *weights,
                                  const __global uint4 *packed, const __global int4 *zeros,
                                  __global float4 *partial, EPILOGUE_PARAMETERS)
{
    DECLARE_REGISTERS(sums, GROUP_M);
    LARGE_LOCAL_AREA(area, LOCAL_BYTES);
    __local uint4 *pixels = area + BUFFERS * TILE_N * 8;
    __local uint4 *stages = pixels + PIXEL_BUFFERS * PIXEL_LINES * 8;
    __local ulong *barriers = (__local ulong *)(stages + GROUPS_M * GROUPS_N * STAGE_SLOTS);
    Ring weight_ring = {area, barriers, BUFFERS, TILE_N * 8};
    Ring pixel_ring = {pixels, barriers + 2 * BUFFERS, PIXEL_BUFFERS, PIXEL_LINES * 8};
    ring_start(&weight_ring, 1, MULTIPLYING_WARPS);
    ring_start(&pixel_ring, COPIERS, MULTIPLYING_WARPS);
    uint warp = warp_number();
    barrier(CLK_LOCAL_MEM_FENCE);

#define WORK(roles)                                                                            \
    work(roles, warp, weight_ring, pixel_ring, stages, input, weights, packed, zeros, partial, \
         EPILOGUE_ARGUMENTS)
#if HAS_SM_90A
    if (warp < MULTIPLYING_WARPS)
        WORK(MULTIPLIES);
    else if (warp > MULTIPLYING_WARPS)
        WORK(COPIES_PIXELS);
    else if (role_of(warp) == COPIES_WEIGHTS)
        WORK(COPIES_WEIGHTS);
    COPIES_COMMIT();
    COPIES_WAIT(0);
#else
    WORK(EVERY_ROLE);
#endif
}
