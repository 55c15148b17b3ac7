// The quicker way for a warpgroup's sums to leave. They are finished where they are, and wait in
// local memory, in the output's type. Their stores are spread over the next tile's products, and
// each slot that becomes free receives that tile's second input.

#include "gpu_wgmma_operands.cl"

#define SLOT_OUTPUTS (16 / OUTPUT_BYTES)
#define DEFERS (DEFERRED && FINISHES_IN(SLOT_OUTPUTS))
// A row has one more slot than it needs, which spreads a warp's stores over all banks.
#define ROW_SLOTS (64 / SLOT_OUTPUTS)
#define SLOTS_EACH ((GROUP_M * ROW_SLOTS + 127) / 128)

// A costly activation waits too, on values that are already halves. These give 0 for the lowest.
#define ACTIVATES_LATE                                    \
    (INPUT_TYPE == TYPE_F16 && OUTPUT_TYPE == TYPE_F16 && \
     (ACT == ACT_GELU || ACT == ACT_GELU_TANH || ACT == ACT_SWISH))
#define LARGEST_HALF 65504.0f

// Here and below, a tile is the warpgroup's share, and `id` counts its work-items.
INLINE int row_of_slot(Tile *tile, int nth, uint id)
{
    uint line = nth * (128 / ROW_SLOTS) + id / ROW_SLOTS;
    tile->column += id % ROW_SLOTS * SLOT_OUTPUTS;
    bool exists = (line < GROUP_M) & (GROUP_OUTPUTS % TILE_N == 0 || tile->column < GROUP_OUTPUTS);
    return exists ? row_at(tile->row + line) : ROWS;
}

INLINE __local uint4 *staged_slot(__local uint4 *stage, int nth, uint id)
{
    return stage + (nth * (128 / ROW_SLOTS) + id / ROW_SLOTS) * (ROW_SLOTS + 1) + id % ROW_SLOTS;
}

INLINE void store_slot(__local uint4 *stage, Tile tile, int nth, uint id, __global output_t *output)
{
    int row = row_of_slot(&tile, nth, id);
    if (row >= ROWS)
        return;
    uint4 slot = *staged_slot(stage, nth, id);
    if (ACTIVATES_LATE) {
        float8 values = (float8)(widen_run(slot.lo), widen_run(slot.hi));
        values = ACTIVATE(values);
        slot = (uint4)(narrow_run(values.lo), narrow_run(values.hi));
    }
    *(__global uint4 *)(output + output_index(tile, row)) = slot;
}

// The share of the work that goes with one of a tile's `count` steps. It is done a step early, so
// that the second input has time to arrive.
INLINE void store_some_slots(__local uint4 *stage, Tile finished, bool any, Tile next, int step,
                             int count, uint id, EPILOGUE_PARAMETERS)
{
    int share = (SLOTS_EACH + max(count - 1, 1) - 1) / max(count - 1, 1);
    if (step * share >= SLOTS_EACH)
        return;
    if (any)
        UNROLLED (i, share)
            store_slot(stage, finished, step * share + i, id, output);
    UNROLLED (i, HAS_SECOND ? share : 0) {
        Tile tile = next;
        int row = row_of_slot(&tile, step * share + i, id);
        copy_start((step * share + i) * 128 + id < GROUP_M * ROW_SLOTS,
                   staged_slot(stage, step * share + i, id), input2 + second_index(tile, row),
                   row < ROWS);
    }
}

// Of a work-item's two columns, twice.
INLINE RunFactors pair_factors(Tile tile, uint id, const __global int4 *zeros, EPILOGUE_PARAMETERS)
{
    tile.column = min(tile.column + (int)(id / 8 * 4), GROUP_OUTPUTS - 4);
    RunFactors four = factors_with_zeros(tile, zeros, EPILOGUE_ARGUMENTS);
    bool high = id / 4 % 2;
    RunFactors two = {high ? four.scales.zwzw : four.scales.xyxy,
                      high ? four.bias.zwzw : four.bias.xyxy,
                      high ? four.surplus.zwzw : four.surplus.xyxy};
    return two;
}

// A warpgroup that isn't `active` only attends the barriers.
INLINE void stage_outputs(bool active, const float *sums, RunFactors factors, __local uint4 *stage,
                          uint id, EPILOGUE_PARAMETERS)
{
    COPIES_COMMIT();
    COPIES_WAIT(0);
    WARPGROUP_BARRIER();
    const int pitch = (ROW_SLOTS + 1) * SLOT_OUTPUTS / 2;
    __local StoredPair *pairs = (__local StoredPair *)stage + id % 4 * 2 * pitch + id / 4;
    if (active)
        UNROLLED (i, GROUP_M / 8) {
            __local StoredPair *first = pairs + i * 8 * pitch, *second = first + pitch;
            float4 run = (float4)(sums[4 * i], sums[4 * i + 2], sums[4 * i + 1], sums[4 * i + 3]);
            float4 others = HAS_SECOND ? STORED_VALUES((StoredRun)(*first, *second)) : (float4)0;
            run = finished_run(plain_values(run, factors), factors, others, !ACTIVATES_LATE,
                               EPILOGUE_ARGUMENTS);
            StoredRun stored = STORED_RUN(ACTIVATES_LATE ? AT_LEAST(run, -LARGEST_HALF) : run);
            *first = stored.lo, *second = stored.hi;
        }
    WARPGROUP_BARRIER();
}
