// The operands of an attention, and what turns a product into a score. b and head are the
// queries'. A kernel's parameters are ATTENTION_PARAMETERS, and its manifest's "args" are "input",
// "input2", "input3", "input4", "output".
//
//   QUERY_COUNT, KEY_COUNT, HEAD_DEPTH, VALUE_DEPTH
//   QUERY_INDEX(b, head, query, i), KEY_INDEX(b, head, key, i), VALUE_INDEX(b, head, key, i)
//   MASK_INDEX(b, head, query, key)   in `mask`, which holds floats, if HAS_MASK
//   KEYS_SEEN(query)                  how many keys, from the first, causality leaves it
//   SCALED_SCORE(product)             of a float or a vector: the scale and the soft cap
//   MASKED_SCORE(score, mask)         likewise: the mask's value, and what `empty` says of it
//   score_of(product, b, head, query, key, mask)   both, for a query and a key that exist
//   NORMALISER(total)                 what the weighted sum of values is multiplied by
//
// A running maximum starts at LOWEST_SCORE, so that exp(score - maximum) is never exp(inf - inf).
#include "tensor.cl"

#define QUERY_COUNT INPUT_Y
#define KEY_COUNT INPUT2_Y
#define HEAD_DEPTH INPUT_X
#define VALUE_DEPTH INPUT3_X
#define HEAD_GROUP (INPUT_F / INPUT2_F)
#define HAS_MASK (INPUTS == 4)
#define LOWEST_SCORE (-FLT_MAX)

#define MASK_ADDS (ATTENTION_MASK == 0)
#define MASK_KEEPS (ATTENTION_MASK == 1)
#define EMPTY_IS_NAN (ATTENTION_EMPTY == 0)
#define EMPTY_IS_MEAN (ATTENTION_EMPTY == 2)
#define LOWEST_IS_EMPTY (ATTENTION_EMPTY == 3)

#define ATTENTION_PARAMETERS                                                          \
    const __global input_t *restrict queries, const __global input_t *restrict keys,  \
        const __global input_t *restrict values, const __global float *restrict mask, \
        __global output_t *restrict output
#define ATTENTION_ARGUMENTS queries, keys, values, mask, output

#define QUERY_INDEX(b, head, query, i) INDEX_OF(INPUT, b, head, query, i)
#define KEY_INDEX(b, head, key, i) \
    INDEX_OF(INPUT2, INPUT2_B == 1 ? 0 : (b), (head) / HEAD_GROUP, key, i)
#define VALUE_INDEX(b, head, key, i) \
    INDEX_OF(INPUT3, INPUT3_B == 1 ? 0 : (b), (head) / HEAD_GROUP, key, i)
#if HAS_MASK
#define MASK_INDEX(b, head, query, key)                                                       \
    INDEX_OF(INPUT4, (b) % INPUT4_B, INPUT4_F == 1 ? 0 : (head), INPUT4_Y == 1 ? 0 : (query), \
             INPUT4_X == 1 ? 0 : (key))
#else
#define MASK_INDEX(b, head, query, key) 0
#endif

#define KEYS_SEEN(query) \
    (ATTENTION_CAUSAL ? min(KEY_COUNT, (int)(query) + ATTENTION_PAST + 1) : KEY_COUNT)

#define SCALED_SCORE(product)                                                    \
    (ATTENTION_SOFTCAP != 0                                                      \
         ? ATTENTION_SOFTCAP * tanh((product)*ATTENTION_SCALE / SOFTCAP_DIVISOR) \
         : (product)*ATTENTION_SCALE)
#define SOFTCAP_DIVISOR (ATTENTION_SOFTCAP != 0 ? ATTENTION_SOFTCAP : 1.0f)

#if MASK_ADDS
#define WITH_MASK(score, mask) ((score) + (mask))
#elif MASK_KEEPS
#define WITH_MASK(score, mask) ((mask) == 0.0f ? -INFINITY : (score))
#else
#define WITH_MASK(score, mask) ((mask) != 0.0f ? -INFINITY : (score))
#endif

#if EMPTY_IS_MEAN || LOWEST_IS_EMPTY
#define MASKED_SCORE(score, mask)                                                      \
    (WITH_MASK(score, mask) <= LOWEST_SCORE ? EMPTY_IS_MEAN ? LOWEST_SCORE : -INFINITY \
                                            : WITH_MASK(score, mask))
#else
#define MASKED_SCORE(score, mask) WITH_MASK(score, mask)
#endif

#if EMPTY_IS_NAN // The sum is 0 too, and 0 times infinity is NaN.
#define NORMALISER(total) (1.0f / (total))
#else
#define NORMALISER(total) ((total) == 0.0f ? 0.0f : 1.0f / (total))
#endif

static inline float score_of(float product, int b, int head, int query, int key,
                             const __global float *restrict mask)
{
    const float score = SCALED_SCORE(product);
    if (!HAS_MASK)
        return score;
    const float value = mask[MASK_INDEX(b, head, query, key)];
    return MASKED_SCORE(score, value);
}
