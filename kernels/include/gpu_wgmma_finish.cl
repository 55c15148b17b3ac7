// Turns a warpgroup's sums into any output, or into parts. They pass through local memory, 32 rows
// at a time, so that 16 neighbouring work-items store all 64 features of a row.

#include "gpu_wgmma_operands.cl"

// In floats. The four extra ones spread a warp's stores over all banks.
#define STAGE_PITCH 68
#define ROUNDS ((GROUP_M + 31) / 32)

// The odd test and the empty instruction keep the rounds apart. A compiler would merge them, index
// the sums by the round, and so move them to memory.
INLINE void stage_sums(__local float *stage, const float *sums, int round, uint id)
{
    stage += id % 4 * 2 * STAGE_PITCH + id / 32 * 16 + id % 32 / 4 * 2;
    UNROLLED (which, ROUNDS) {
        if (!(1 << round & 1 << which))
            continue;
        UNROLLED (i, 8) {
            const float *sum = sums + which * 16 + i / 2 * 4 + i % 2;
            if (which < GROUP_M / 32 || i < 4)
                *(__local float2 *)(stage + (i / 2 * 8 + i % 2) * STAGE_PITCH) =
                    (float2)(sum[0], sum[2]);
        }
#if HAS_SM_90A
        __asm__ volatile("");
#endif
    }
}

// The row of a work-item's nth run; ROWS or more where it has none.
INLINE int row_of_run(Tile tile, int nth, uint id)
{
    return nth < GROUP_M / 8 ? row_at(tile.row + nth * 8 + id / 16) : ROWS;
}

// The second input is asked for a round ahead, since a load can't pass a store to the output.
INLINE void load_second(StoredRun *second, Tile tile, int round, uint id, EPILOGUE_PARAMETERS)
{
    UNROLLED (i, FINISHES_IN(4) && PARTS == 1 && HAS_SECOND ? 4 : 0) {
        int row = row_of_run(tile, round * 4 + i, id);
        if (row < ROWS)
            second[i] = *(const __global StoredRun *)(input2 + second_index(tile, row));
    }
}

// A split infinity has NaN for a remainder, so sums that aren't finite are made again from f32.
INLINE float4 plain_sums(const __global input_t *input, const __global weights_t *weights,
                         Tile tile, int row)
{
    float4 sums = 0;
    ROLLED (k, PADDED_DEPTH / PARTS) {
        int term = tile.part * (PADDED_DEPTH / PARTS) + k;
        Window pixel = window_at(row);
        Tap tap = tap_at(term);
        bool inside = move_to_tap(&pixel, tap) & IN_DEPTH(term) & (tap.f < FEATURES);
        float value = inside ? LOAD(INPUT, input, input_index(pixel, tile.matrix, tap.f)) : 0;
        sums += value * (float4)(weight_at(weights, tile.matrix, term, tile.column),
                                 weight_at(weights, tile.matrix, term, tile.column + 1),
                                 weight_at(weights, tile.matrix, term, tile.column + 2),
                                 weight_at(weights, tile.matrix, term, tile.column + 3));
    }
    return sums;
}

INLINE void finish_plainly(float4 sums, Tile tile, int row, __global float4 *partial,
                           EPILOGUE_PARAMETERS)
{
    if (PARTS > 1)
        partial[partial_index(tile.matrix, tile.part, row, tile.column)] = sums;
    else
        finish_row(sums, tile.matrix, row, tile.column, EPILOGUE_ARGUMENTS);
}

// `tile` is the warpgroup's share. One that isn't `active` only attends the barriers.
INLINE void finish_sums(bool active, const float *sums, __local float *stage, Tile tile,
                        const __global input_t *input, const __global weights_t *weights,
                        const __global int4 *zeros, __global float4 *partial, EPILOGUE_PARAMETERS)
{
    uint id = (uint)get_local_id(0) % 128, not_finite = 0;
    tile.column += id % 16 * 4;
    bool stores = active && (GROUP_OUTPUTS % TILE_N == 0 || tile.column < GROUP_OUTPUTS);
    StoredRun second[4] = {0};
    RunFactors factors = {0};
    if (stores) {
        factors = factors_with_zeros(tile, zeros, EPILOGUE_ARGUMENTS);
        load_second(second, tile, 0, id, EPILOGUE_ARGUMENTS);
    }
    ROLLED (round, ROUNDS) {
        WARPGROUP_BARRIER();
        if (active)
            stage_sums(stage, sums, round, id);
        WARPGROUP_BARRIER();
        if (!stores)
            continue;
        float4 runs[4], others[4];
        UNROLLED (i, 4) {
            runs[i] =
                *(const __local float4 *)(stage + (i * 8 + id / 16) * STAGE_PITCH + id % 16 * 4);
            runs[i] = plain_values(runs[i], factors);
            others[i] = STORED_VALUES(second[i]);
        }
        load_second(second, tile, round + 1, id, EPILOGUE_ARGUMENTS);
        UNROLLED (i, 4) {
            int row = row_of_run(tile, round * 4 + i, id);
            if (row >= ROWS)
                continue;
            if (SPLIT_TERMS && !isfinite(runs[i].x + runs[i].y + runs[i].z + runs[i].w))
                not_finite |= 1u << (round * 4 + i);
            else if (FINISHES_IN(4) && PARTS == 1)
                store_run(OUTPUT_TYPE, output, output_index(tile, row),
                          finished_run(runs[i], factors, others[i], true, EPILOGUE_ARGUMENTS));
            else
                finish_plainly(runs[i], tile, row, partial, EPILOGUE_ARGUMENTS);
        }
    }
    for (int nth = 0; not_finite; nth++, not_finite >>= 1)
        if (not_finite & 1) {
            int row = row_of_run(tile, nth, id);
            finish_plainly(plain_sums(input, weights, tile, row), tile, row, partial,
                           EPILOGUE_ARGUMENTS);
        }
}
