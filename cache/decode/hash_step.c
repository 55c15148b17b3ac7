#include "cache/decode/hash_step.h"

#include "base/hash.h"

const HashStep hash_step_of_nothing = {.factor = 1};

void short_text_add(ShortText *buffer, const char *text)
{
    while (*text)
        buffer->bytes[buffer->length++] = *text++;
}

void short_text_add_number(ShortText *buffer, int64_t number, const char *after)
{
    char digits[20];
    size_t count = 0;
    for (uint64_t rest = (uint64_t)number; rest || !count; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    while (count)
        buffer->bytes[buffer->length++] = digits[--count];
    short_text_add(buffer, after);
}

// One hash waits for its multiplier most of the time, so several go through together.
void hash_step_advance(const uint64_t *from, uint64_t *to, size_t count, const char *text,
                       size_t length)
{
    for (size_t first = 0; first < count; first += HASH_STEP_LANES) {
        uint64_t lanes[HASH_STEP_LANES];
#pragma GCC unroll 8
        for (size_t lane = 0; lane < HASH_STEP_LANES; lane++)
            lanes[lane] = from[first + lane];
        for (size_t i = 0; i < length; i++) {
#pragma GCC unroll 8
            for (size_t lane = 0; lane < HASH_STEP_LANES; lane++)
                lanes[lane] = (lanes[lane] ^ (unsigned char)text[i]) * HASH_PRIME;
        }
#pragma GCC unroll 8
        for (size_t lane = 0; lane < HASH_STEP_LANES; lane++)
            to[first + lane] = lanes[lane];
    }
}

void hash_step_extend(const HashStep *step, const char *text, size_t length, HashStep *longer)
{
    uint64_t states[HASH_STEP_CLASSES];
    for (uint64_t low = 0; low < HASH_STEP_CLASSES; low++)
        states[low] = hash_step_apply(step, low);
    hash_step_advance(states, states, HASH_STEP_CLASSES, text, length);
    longer->factor = step->factor;
    for (size_t i = 0; i < length; i++)
        longer->factor *= HASH_PRIME;
    for (uint64_t low = 0; low < HASH_STEP_CLASSES; low++)
        longer->offsets[low] = states[low] - low * longer->factor;
}

void hash_step_compile(HashStep *step, const char *text, size_t length)
{
    hash_step_extend(&hash_step_of_nothing, text, length, step);
}

void hash_step_advance_many(const uint64_t *from, uint64_t *to, size_t count, const char *text,
                            size_t length)
{
    if (count <= HASH_STEP_CLASSES) {
        hash_step_advance(from, to, count, text, length);
        return;
    }
    HashStep step;
    hash_step_compile(&step, text, length);
    for (size_t i = 0; i < count; i++)
        to[i] = hash_step_apply(&step, from[i]);
}
