// Attention for CPUs and few queries, as in a decoding step. A work-item has one query, with its
// features in the lanes, and reads each key and value once, for up to HEADS heads that share them.
//
//   LANES   features of a vector, and keys of a step
//   HEADS   of a work-item
#define PIXELS HEADS
#define VECTORS 1
#include "attention.cl"

#include "cpu_matrix.cl"

#define KEY_VECTORS ((HEAD_DEPTH + LANES - 1) / LANES)
#define VALUE_VECTORS ((VALUE_DEPTH + LANES - 1) / LANES)
#define LANES_FROM(v, depth) ((depth) % LANES == 0 ? LANES : (depth) - (v)*LANES)

// Lane i becomes the sum of vector i's lanes.
INLINE vector_t add_lanes(vector_t *vectors)
{
    UNROLLED (round, LANES == 16 ? 4 : LANES == 8 ? 3 : 2)
        UNROLLED (i, LANES >> (round + 1))
            vectors[i] = DEAL(vectors[2 * i], vectors[2 * i + 1], 0) +
                         DEAL(vectors[2 * i], vectors[2 * i + 1], 1);
    return vectors[0];
}

// The products of a query with LANES keys from `key`. Those past the last repeat it.
INLINE vector_t multiply_keys(const vector_t *query, const __global input_t *keys, int key)
{
    vector_t products[LANES];
    UNROLLED (j, LANES)
        products[j] = 0;
    ROLLED (v, KEY_VECTORS)
        UNROLLED (j, LANES)
            products[j] += query[v] * load_lanes(INPUT_TYPE, keys,
                                                 min(key + j, KEY_COUNT - 1) * INPUT2_PITCH_Y +
                                                     v * LANES * INPUT2_PITCH_X,
                                                 INPUT2_PITCH_X, LANES_FROM(v, HEAD_DEPTH));
    return add_lanes(products);
}

SEPARATE void attend_item(int item, ATTENTION_PARAMETERS)
{
    const int query = item % QUERY_COUNT, first_head = item / QUERY_COUNT * HEADS % INPUT_F;
    const int b = item / QUERY_COUNT * HEADS / INPUT_F, seen = KEYS_SEEN(query);
    const float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vector_t own[HEADS][KEY_VECTORS], sums[HEADS][VALUE_VECTORS], totals[HEADS];
    float largest[HEADS], weights[LANES];
    keys += KEY_INDEX(b, first_head, 0, 0);
    ROLLED (h, HEADS) {
        ROLLED (v, KEY_VECTORS)
            own[h][v] =
                load_lanes(INPUT_TYPE, queries, QUERY_INDEX(b, first_head + h, query, v * LANES),
                           INPUT_PITCH_X, HEAD_DEPTH - v * LANES);
        ROLLED (v, VALUE_VECTORS)
            sums[h][v] = 0;
        totals[h] = 0;
        largest[h] = LOWEST_SCORE;
    }
    for (int key = 0; key < seen; key += LANES) {
        const int count = min(LANES, seen - key);
        ROLLED (h, HEADS) {
            const vector_t products = multiply_keys(own[h], keys, key);
            vector_t scores = SCALED_SCORE(products);
#if HAS_MASK
            const vector_t masks =
                load_lanes(TYPE_F32, mask, MASK_INDEX(b, first_head + h, query, key),
                           INPUT4_X == 1 ? 0 : INPUT4_PITCH_X, count);
            scores = MASKED_SCORE(scores, masks);
#endif
            scores = LOAD_LANES(numbers) < (float)count ? scores : -INFINITY;
            STORE_LANES(scores, weights);
            float larger = largest[h];
            UNROLLED (j, LANES)
                larger = weights[j] > larger ? weights[j] : larger;
            const vector_t shrink = exp_of_negative((vector_t)(largest[h] - larger));
            scores = exp_of_negative(scores - larger);
            STORE_LANES(scores, weights);
            largest[h] = larger;
            totals[h] = totals[h] * shrink + scores;
            ROLLED (v, VALUE_VECTORS) {
                vector_t sum = 0;
                ROLLED (j, count)
                    sum += weights[j] * load_lanes(INPUT_TYPE, values,
                                                   VALUE_INDEX(b, first_head, key + j, v * LANES),
                                                   INPUT3_PITCH_X, LANES_FROM(v, VALUE_DEPTH));
                sums[h][v] = sums[h][v] * shrink + sum;
            }
        }
    }
    ROLLED (h, HEADS) {
        float total = 0;
        STORE_LANES(totals[h], weights);
        ROLLED (j, LANES)
            total += weights[j];
        ROLLED (v, VALUE_VECTORS)
            store_lanes(output, INDEX_OF(OUTPUT, b, first_head + h, query, v * LANES),
                        VALUE_DEPTH - v * LANES, sums[h][v] * NORMALISER(total));
    }
}

__kernel void attend(ATTENTION_PARAMETERS)
{
    attend_item(get_global_id(0), ATTENTION_ARGUMENTS);
}
