// Attention in f16 on Hopper's tensor cores. A warpgroup keeps 64 rows of the output in registers
// while the keys pass by in steps, and rescales them whenever a row's largest score grows. Rows
// count the queries of all the heads that share a key, so those heads share its copies too.
//
//   WARPGROUPS   of a work-group
//   TILE_KEYS    the keys of a step. The next step's are copied meanwhile

#define OPERANDS OPERANDS_F16
#define COPIES_BYPASS 1

#include "attention.cl"
#include "gpu_wgmma.cl"

#define KEY_SLOTS (TILE_KEYS * KEY_PANELS * 8)
#define STEP_SLOTS (KEY_SLOTS + TILE_KEYS * VALUE_PANELS * 8)

// Without a mask or a cap, the scale joins the factor that turns exp into exp2.
#define FOLDS_SCALE \
    (!HAS_MASK && ATTENTION_SOFTCAP == 0 && ATTENTION_SCALE > 0 && ATTENTION_SCALE <= M_LN2_F)
#define TO_EXP2 (FOLDS_SCALE ? ATTENTION_SCALE * M_LOG2E_F : M_LOG2E_F)

// Each 64 elements of a line are in a panel of `lines` lines. `index` is an expression of `line`.
#define COPY_LINES(area, lines, depth, source, line, exists, index)                               \
    UNROLLED (panel, ((depth) + 63) / 64)                                                         \
        UNROLLED (i, ((lines)*8 + THREADS - 1) / THREADS) {                                       \
            uint line = id / 8 + i * (THREADS / 8), x = panel * 64 + id % 8 * 8;                  \
            copy_start((lines)*8 % THREADS == 0 || line < (lines),                                \
                       area + slot_in_line(panel * (lines) + line, id % 8), source + (index) + x, \
                       (exists) & ((depth) % 64 == 0 || x < (depth)));                            \
        }

INLINE void copy_step(__local uint4 *buffer, int b, int head, int first, uint id,
                      ATTENTION_PARAMETERS)
{
    COPY_LINES(buffer, TILE_KEYS, HEAD_DEPTH, keys, line,
               KEY_COUNT % TILE_KEYS == 0 || first + line < KEY_COUNT,
               KEY_INDEX(b, head, first + line, 0));
    COPY_LINES(buffer + KEY_SLOTS, TILE_KEYS, VALUE_DEPTH, values, line,
               KEY_COUNT % TILE_KEYS == 0 || first + line < KEY_COUNT,
               VALUE_INDEX(b, head, first + line, 0));
    COPIES_COMMIT();
}

INLINE float quick_exp2(float power)
{
#if HAS_INLINE_PTX
    __asm__("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
    return power;
#else
    return exp2(power);
#endif
}

INLINE float weight_of(float score, float largest)
{
    return quick_exp2(FOLDS_SCALE ? fma(score, TO_EXP2, -largest * TO_EXP2)
                                  : (score - largest) * TO_EXP2);
}

// For an even key and the next. Keys beyond the last get any value.
INLINE float2 mask_pair(const __global float *restrict mask, int b, int head, uint row, int key)
{
#define MASK_AT(key) (mask + MASK_INDEX(b, head + row % HEAD_GROUP, row / HEAD_GROUP, key))
#if HAS_MASK
    if (INPUT4_PITCH_X == 1 && INPUT4_X % 2 + INPUT4_OFFSET % 2 == 0 && AXIS_IN(INPUT4, B, 2) &&
        AXIS_IN(INPUT4, F, 2) && AXIS_IN(INPUT4, Y, 2))
        return *(const __global float2 *)MASK_AT(KEY_COUNT % TILE_KEYS ? min(key, KEY_COUNT - 2)
                                                                       : key);
#endif
    return (float2)(*MASK_AT(min(key, KEY_COUNT - 1)), *MASK_AT(min(key + 1, KEY_COUNT - 1)));
}

#define KEY_OF_SCORE(i) (first + (i) / 4 * 8 + (int)(id % 4) * 2 + (i) % 2)

__kernel WORK_GROUP void attend(ATTENTION_PARAMETERS)
{
    DECLARE_REGISTERS(scores, TILE_KEYS);
    DECLARE_REGISTERS(sums, WIDTH);
    LARGE_LOCAL_AREA(area, LOCAL_BYTES);
    DECLARE_LANE_EXCHANGE;
    __local uint4 *buffers = area + TILE_ROWS * max(KEY_PANELS, VALUE_PANELS) * 8;
    uint id = (uint)get_local_id(0) % THREADS, warp = warp_number(), tile = get_group_id(0);
    // The last queries see the most keys, so they start first.
    uint stack = ATTENTION_CAUSAL ? tile % STACKS : tile / ROW_TILES;
    uint top = (ROW_TILES - 1 - (ATTENTION_CAUSAL ? tile / STACKS : tile % ROW_TILES)) * TILE_ROWS;
    int b = stack / INPUT2_F, head = stack % INPUT2_F * HEAD_GROUP;

    COPY_LINES(area, TILE_ROWS, HEAD_DEPTH, queries, line, top + line < ROWS,
               QUERY_INDEX(b, head + (top + line) % HEAD_GROUP, (top + line) / HEAD_GROUP, 0));
    copy_step(buffers, b, head, 0, id, ATTENTION_ARGUMENTS);

    uint line = warp * 16 + id % 32 / 4;
    uint rows[2] = {min(top + line, ROWS - 1u), min(top + line + 8, ROWS - 1u)};
    int seen = KEYS_SEEN((min(top + TILE_ROWS, (uint)ROWS) - 1) / HEAD_GROUP);
    float sums[WIDTH / 2] = {0}, largest[2] = {LOWEST_SCORE, LOWEST_SCORE}, total[2] = {0};
    ROLLED (step, max((seen + TILE_KEYS - 1) / TILE_KEYS, 1)) {
        int first = step * TILE_KEYS;
        const __local uint4 *buffer = buffers + step % 2 * STEP_SLOTS;
        COPIES_WAIT(0);
        PRODUCTS_SEE_STORES();
        barrier(CLK_LOCAL_MEM_FENCE);

        float scores[TILE_KEYS / 2];
        PRODUCTS_BEGIN();
        MULTIPLY(scores, TILE_KEYS, false, describe_matrix(area, warp / 4 * 64, 0),
                 describe_matrix(buffer, 0, 0));
        UNROLLED (i, (HEAD_DEPTH - 1) / 16) {
            uint panel = (i + 1) / 4, slot = (i + 1) % 4 * 2;
            MULTIPLY(scores, TILE_KEYS, true,
                     describe_matrix(area, panel * TILE_ROWS + warp / 4 * 64, slot),
                     describe_matrix(buffer, panel * TILE_KEYS, slot));
        }
        PRODUCTS_COMMIT();
        if (KEY_COUNT > TILE_KEYS && first + TILE_KEYS < seen)
            copy_step(buffers + (~step & 1) * STEP_SLOTS, b, head, first + TILE_KEYS, id,
                      ATTENTION_ARGUMENTS);
        float2 masks[TILE_KEYS / 4];
        UNROLLED (i, HAS_MASK ? TILE_KEYS / 4 : 0)
            masks[i] = mask_pair(mask, b, head, rows[i % 2], KEY_OF_SCORE(2 * i));
        PRODUCTS_WAIT(0);
        FROM_REGISTERS(scores, TILE_KEYS);

        UNROLLED (i, FOLDS_SCALE ? 0 : TILE_KEYS / 2) {
            float score = SCALED_SCORE(scores[i]);
            float value = !HAS_MASK ? 0 : i % 2 ? masks[i / 2].y : masks[i / 2].x;
            scores[i] = HAS_MASK ? MASKED_SCORE(score, value) : score;
        }
        if ((ATTENTION_CAUSAL || KEY_COUNT % TILE_KEYS) &&
            first + TILE_KEYS > KEYS_SEEN(top / HEAD_GROUP))
            UNROLLED (i, TILE_KEYS / 2)
                if (KEY_OF_SCORE(i) >= KEYS_SEEN(rows[i / 2 % 2] / HEAD_GROUP))
                    scores[i] = -INFINITY;
        UNROLLED (r, 2) {
            float most = largest[r];
            UNROLLED (i, TILE_KEYS / 4)
                most = fmax(most, scores[i / 2 * 4 + r * 2 + i % 2]);
            most = fmax(most, SWAP_LANES(most, 1));
            most = fmax(most, SWAP_LANES(most, 2));
            float factor = quick_exp2((largest[r] - most) * TO_EXP2);
            largest[r] = most;
            total[r] *= factor;
            UNROLLED (i, KEY_COUNT > TILE_KEYS ? WIDTH / 4 : 0)
                sums[i / 2 * 4 + r * 2 + i % 2] *= factor;
        }
        uint pairs[TILE_KEYS / 4];
        UNROLLED (i, TILE_KEYS / 4) {
            float2 pair = (float2)(weight_of(scores[2 * i], largest[i % 2]),
                                   weight_of(scores[2 * i + 1], largest[i % 2]));
            total[i % 2] += pair.x + pair.y;
            pairs[i] = narrow_pair(pair);
        }

        TO_REGISTERS(sums, WIDTH);
        PRODUCTS_BEGIN();
        UNROLLED (i, TILE_KEYS / 16) {
            uint4 weights =
                (uint4)(pairs[4 * i], pairs[4 * i + 1], pairs[4 * i + 2], pairs[4 * i + 3]);
            MULTIPLY_TRANSPOSED(sums, WIDTH, weights,
                                describe_panels(buffer + KEY_SLOTS, 16 * i, 0, TILE_KEYS));
        }
        PRODUCTS_COMMIT();
        PRODUCTS_WAIT(0);
        FROM_REGISTERS(sums, WIDTH);
    }

    // The rows pass through their queries' lines, to be stored 16 bytes at a time.
    UNROLLED (r, 2) {
        total[r] += SWAP_LANES(total[r], 1);
        total[r] += SWAP_LANES(total[r], 2);
        float factor = NORMALISER(total[r]);
        UNROLLED (i, VALUE_DEPTH / 8) {
            float2 pair = factor * (float2)(sums[4 * i + 2 * r], sums[4 * i + 2 * r + 1]);
            __local uint4 *slot = area + slot_in_line(i / 8 * TILE_ROWS + line + 8 * r, i % 8);
            ((__local uint *)slot)[id % 4] = narrow_pair(ACTIVATE(pair));
        }
    }
    WARP_BARRIER();
    UNROLLED (panel, VALUE_PANELS)
        UNROLLED (i, 4) {
            uint place = warp * 16 + i * 4 + id % 32 / 8, row = top + place,
                 x = panel * 64 + id % 8 * 8;
            if (row < ROWS && x < VALUE_DEPTH)
                *(__global uint4 *)(output + INDEX_OF(OUTPUT, b, head + row % HEAD_GROUP,
                                                      row / HEAD_GROUP, x)) =
                    area[slot_in_line(panel * TILE_ROWS + place, id % 8)];
        }
}
