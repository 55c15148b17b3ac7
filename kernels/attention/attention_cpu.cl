// Attention for CPUs, with queries in the lanes. Keys and values are then only ever broadcast, and
// the softmax needs no sum across lanes.
//
// A work-item has VECTORS vectors of one head's queries. For each BLOCK of keys it computes the
// scores, rescales its sums to their largest so far, and adds the weighted values.
//
//   LANES, VECTORS   queries of a register tile
//   ROWS             its keys, and in the second product its features of the values
//   BLOCK            keys of a step
//   COPIES           whether a step first copies its keys and values close together
#define PIXELS ROWS
#include "attention.cl"

#include "cpu_matrix.cl"

#define ROUNDED(count, unit) (((count) + (unit)-1) / (unit) * (unit))
#define LARGER_DEPTH (HEAD_DEPTH > VALUE_DEPTH ? HEAD_DEPTH : VALUE_DEPTH)
#define COPY_PITCH ROUNDED(LARGER_DEPTH, LANES)

// A tile that would pass the end of an axis ends there, and repeats some of the one before it.
#define TILE_START(first, count) min(first, (count)-ROWS)

#if HAS_MASK && INPUT4_Y > 1
#define MASKS_EACH_QUERY 1
#define MASK_KEY_PITCH (INPUT4_X == 1 ? 0 : INPUT4_PITCH_X)
#else
#define MASKS_EACH_QUERY 0
#endif

INLINE void copy_rows(float *copy, const __global input_t *rows, int row_pitch, int pitch,
                      int count, int depth)
{
    ROLLED (row, count)
        widen(copy + row * COPY_PITCH, rows + row * row_pitch, pitch, depth);
}

// Of `count` keys, which are at least ROWS.
INLINE void multiply_keys(vector_t scores[][VECTORS], vector_t transposed[][VECTORS],
                          const __global input_t *keys, const float *copy, int count)
{
    ROLLED (t, (count + ROWS - 1) / ROWS) {
        const int key = TILE_START(t * ROWS, count);
        const __global input_t *rows = keys + key * INPUT2_PITCH_Y;
        const float *copied = copy + key * COPY_PITCH;
        tile_t tile;
        FOR_TILE (p, v)
            tile[p][v] = 0;
        _Pragma("unroll 2") for (int i = 0; i < HEAD_DEPTH; i++, rows += INPUT2_PITCH_X, copied++)
            ACCUMULATE(tile,
                       COPIES ? copied[p * COPY_PITCH] : LOAD(INPUT, rows, p * INPUT2_PITCH_Y),
                       transposed[i][v]);
        FOR_TILE (p, v)
            scores[key + p][v] = tile[p][v];
    }
}

// Turns the products of `count` keys from `key` into weights. `shrink` gets what the earlier sums
// must be multiplied by.
INLINE void weigh(vector_t scores[][VECTORS], int b, int head, int query, int key, int count,
                  const __global float *mask, vector_t *largest, vector_t *total, vector_t *shrink)
{
    const float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vector_t masks[MASKS_EACH_QUERY ? BLOCK : 1][VECTORS], larger[VECTORS], sum[VECTORS];
#if MASKS_EACH_QUERY
    ROLLED (v, VECTORS)
        load_panel(&masks[0][v], TYPE_F32, mask, MASK_INDEX(b, head, query + v * LANES, key),
                   INPUT4_PITCH_Y, QUERY_COUNT - query - v * LANES, MASK_KEY_PITCH, count);
#endif
    UNROLLED (v, VECTORS)
        larger[v] = largest[v], sum[v] = 0;
    ROLLED (j, count) {
        UNROLLED (v, VECTORS) {
            vector_t score = SCALED_SCORE(scores[j][v]);
            if (HAS_MASK) {
                const vector_t value = MASKS_EACH_QUERY
                                           ? masks[j][v]
                                           : (vector_t)mask[MASK_INDEX(b, head, 0, key + j)];
                score = MASKED_SCORE(score, value);
            }
            if (ATTENTION_CAUSAL)
                score = LOAD_LANES(numbers) < (float)(key + j - ATTENTION_PAST - query - v * LANES)
                            ? -INFINITY
                            : score;
            scores[j][v] = score;
            larger[v] = score > larger[v] ? score : larger[v];
        }
    }
    ROLLED (j, count)
        UNROLLED (v, VECTORS)
            sum[v] += scores[j][v] = exp_of_negative(scores[j][v] - larger[v]);
    UNROLLED (v, VECTORS) {
        shrink[v] = exp_of_negative(largest[v] - larger[v]);
        largest[v] = larger[v];
        total[v] = total[v] * shrink[v] + sum[v];
    }
}

INLINE void add_values(vector_t sums[][VECTORS], vector_t weights[][VECTORS],
                       const vector_t *shrink, const __global input_t *values, const float *copy,
                       int count)
{
    ROLLED (t, (VALUE_DEPTH + ROWS - 1) / ROWS) {
        const int first = TILE_START(t * ROWS, VALUE_DEPTH);
        const __global input_t *row = values + first * INPUT3_PITCH_X;
        const float *copied = copy + first;
        tile_t tile;
        FOR_TILE (p, v)
            tile[p][v] = sums[first + p][v] * shrink[v];
        _Pragma("unroll 2") for (int j = 0; j < count;
                                 j++, row += INPUT3_PITCH_Y, copied += COPY_PITCH)
            ACCUMULATE(tile, COPIES ? copied[p] : LOAD(INPUT, row, p * INPUT3_PITCH_X),
                       weights[j][v]);
        FOR_TILE (p, v)
            if (VALUE_DEPTH % ROWS == 0 || first + p >= t * ROWS)
                sums[first + p][v] = tile[p][v];
    }
}

INLINE void store_queries(vector_t sums[][VECTORS], const vector_t *total, int b, int head,
                          int query, __global output_t *output)
{
    ROLLED (v, min(VECTORS, (QUERY_COUNT - query + LANES - 1) / LANES)) {
        const vector_t factor = NORMALISER(total[v]);
        ROLLED (part, (VALUE_DEPTH + LANES - 1) / LANES) {
            vector_t square[LANES];
            UNROLLED (i, LANES)
                square[i] = sums[part * LANES + i][v] * factor;
            transpose(square);
            ROLLED (lane, min(LANES, QUERY_COUNT - query - v * LANES))
                store_lanes(
                    output, INDEX_OF(OUTPUT, b, head, query + v * LANES + lane, part * LANES),
                    VALUE_DEPTH % LANES == 0 ? LANES : VALUE_DEPTH - part * LANES, square[lane]);
        }
    }
}

SEPARATE void attend_item(int item, ATTENTION_PARAMETERS)
{
    const int query = item % SPANS * TILE_FEATURES;
    const int head = item / SPANS % INPUT_F, b = item / (SPANS * INPUT_F);
    vector_t transposed[HEAD_DEPTH][VECTORS], sums[ROUNDED(VALUE_DEPTH, LANES)][VECTORS];
    vector_t largest[VECTORS], total[VECTORS], shrink[VECTORS], scores[BLOCK][VECTORS];
    float copy[COPIES ? BLOCK * COPY_PITCH : 1] __attribute__((aligned(64)));
    ROLLED (v, VECTORS) {
        load_panel(&transposed[0][v], INPUT_TYPE, queries,
                   QUERY_INDEX(b, head, query + v * LANES, 0), INPUT_PITCH_Y,
                   QUERY_COUNT - query - v * LANES, INPUT_PITCH_X, HEAD_DEPTH);
        largest[v] = LOWEST_SCORE;
        total[v] = 0;
        ROLLED (i, ROUNDED(VALUE_DEPTH, LANES))
            sums[i][v] = 0;
    }
    // The blocks are even, and may hold three tiles, so none has fewer keys than one.
    const int seen = max(KEYS_SEEN(query + TILE_FEATURES - 1), ROWS);
    const int tiles = (seen + ROWS - 1) / ROWS,
              blocks = (tiles + BLOCK / ROWS - 1) / (BLOCK / ROWS);
    ROLLED (block, blocks) {
        const int key = share_start(block, blocks, tiles) * ROWS;
        const int count = min(share_start(block + 1, blocks, tiles) * ROWS, seen) - key;
        const __global input_t *own_keys = keys + KEY_INDEX(b, head, key, 0);
        const __global input_t *own_values = values + VALUE_INDEX(b, head, key, 0);
        if (COPIES)
            copy_rows(copy, own_keys, INPUT2_PITCH_Y, INPUT2_PITCH_X, count, HEAD_DEPTH);
        multiply_keys(scores, transposed, own_keys, copy, count);
        weigh(scores, b, head, query, key, count, mask, largest, total, shrink);
        if (COPIES)
            copy_rows(copy, own_values, INPUT3_PITCH_Y, INPUT3_PITCH_X, count, VALUE_DEPTH);
        add_values(sums, scores, shrink, own_values, copy, count);
    }
    store_queries(sums, total, b, head, query, output);
}

__kernel void attend(ATTENTION_PARAMETERS)
{
    attend_item(get_global_id(0), ATTENTION_ARGUMENTS);
}
