// Any attention, as its definition: one work-item computes up to 32 outputs of one query, and
// rescales its sums whenever it meets a larger score.
// It has no parameters, and is meant to be right rather than fast.
#include "attention.cl"

__kernel void attend(ATTENTION_PARAMETERS)
{
    const int query = get_global_id(0), first = get_global_id(1) * 32;
    const int b = get_global_id(2) / INPUT_F, head = get_global_id(2) % INPUT_F;
    if (query >= QUERY_COUNT)
        return;
    const int count = min(32, VALUE_DEPTH - first);
    float largest = LOWEST_SCORE, total = 0, sums[32];
    for (int i = 0; i < count; i++)
        sums[i] = 0;
    for (int key = 0; key < KEYS_SEEN(query); key++) {
        float product = 0;
        for (int i = 0; i < HEAD_DEPTH; i++)
            product += LOAD(INPUT, queries, QUERY_INDEX(b, head, query, i)) *
                       LOAD(INPUT, keys, KEY_INDEX(b, head, key, i));
        const float score = score_of(product, b, head, query, key, mask);
        const float larger = fmax(largest, score);
        const float shrink = exp(largest - larger), weight = exp(score - larger);
        largest = larger;
        total = total * shrink + weight;
        for (int i = 0; i < count; i++)
            sums[i] = sums[i] * shrink +
                      weight * LOAD(INPUT, values, VALUE_INDEX(b, head, key, first + i));
    }
    for (int i = 0; i < count; i++) {
        const float mean = sums[i] * NORMALISER(total);
        STORE(OUTPUT, output, INDEX_OF(OUTPUT, b, head, query, first + i), ACTIVATE(mean));
    }
}
