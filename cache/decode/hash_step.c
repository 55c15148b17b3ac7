#include "cache/decode/hash_step.h"

#include "base/hash.h"

const Piece piece_of_nothing = {.factor = 1};

void phrase_add(Phrase *phrase, const char *text)
{
    while (*text)
        phrase->bytes[phrase->length++] = *text++;
}

void phrase_add_number(Phrase *phrase, int64_t number, const char *after)
{
    char digits[20];
    size_t count = 0;
    for (uint64_t rest = (uint64_t)number; rest || !count; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    while (count)
        phrase->bytes[phrase->length++] = digits[--count];
    phrase_add(phrase, after);
}

// One hash waits for its multiplier most of the time, so several go through together.
void piece_advance(const uint64_t *from, uint64_t *to, size_t count, const char *text,
                   size_t length)
{
    for (size_t first = 0; first < count; first += PIECE_LANES) {
        uint64_t lanes[PIECE_LANES];
#pragma GCC unroll 8
        for (size_t lane = 0; lane < PIECE_LANES; lane++)
            lanes[lane] = from[first + lane];
        for (size_t i = 0; i < length; i++) {
#pragma GCC unroll 8
            for (size_t lane = 0; lane < PIECE_LANES; lane++)
                lanes[lane] = (lanes[lane] ^ (unsigned char)text[i]) * HASH_PRIME;
        }
#pragma GCC unroll 8
        for (size_t lane = 0; lane < PIECE_LANES; lane++)
            to[first + lane] = lanes[lane];
    }
}

void piece_extend(const Piece *piece, const char *text, size_t length, Piece *longer)
{
    uint64_t states[PIECE_CLASSES];
    for (uint64_t low = 0; low < PIECE_CLASSES; low++)
        states[low] = piece_apply(piece, low);
    piece_advance(states, states, PIECE_CLASSES, text, length);
    longer->factor = piece->factor;
    for (size_t i = 0; i < length; i++)
        longer->factor *= HASH_PRIME;
    for (uint64_t low = 0; low < PIECE_CLASSES; low++)
        longer->offsets[low] = states[low] - low * longer->factor;
}

void piece_compile(Piece *piece, const char *text, size_t length)
{
    piece_extend(&piece_of_nothing, text, length, piece);
}

void piece_advance_many(const uint64_t *from, uint64_t *to, size_t count, const char *text,
                        size_t length)
{
    if (count <= PIECE_CLASSES) {
        piece_advance(from, to, count, text, length);
        return;
    }
    Piece piece;
    piece_compile(&piece, text, length);
    for (size_t i = 0; i < count; i++)
        to[i] = piece_apply(&piece, from[i]);
}
