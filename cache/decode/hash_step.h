// Hashing one stretch of text from many states at once.
//
// FNV-1a xors a byte into the state and multiplies. For ASCII, what the xor adds depends only on
// the state's low 7 bits, and those never depend on the higher ones. So a text of any length acts
// as state * PRIME^length + offset[low 7 bits]: one multiplication once the table is made.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Arrays of states have room for a whole number of lanes.
enum { PIECE_CLASSES = 128, PIECE_LANES = 8 };

typedef struct {
    uint64_t factor;
    uint64_t offsets[PIECE_CLASSES];
} Piece;

// Short text, built without printf or the heap.
typedef struct {
    char bytes[512];
    size_t length;
} Phrase;

void phrase_add(Phrase *phrase, const char *text);
// A number that is not negative, and then the text `after`.
void phrase_add_number(Phrase *phrase, int64_t number, const char *after);

extern const Piece piece_of_nothing;

// Continues each hash over the text, byte by byte.
void piece_advance(const uint64_t *from, uint64_t *to, size_t count, const char *text,
                   size_t length);
// The same, through a table when there are enough of them to pay for it.
void piece_advance_many(const uint64_t *from, uint64_t *to, size_t count, const char *text,
                        size_t length);
void piece_compile(Piece *piece, const char *text, size_t length);
// Makes `longer` the piece followed by the text.
void piece_extend(const Piece *piece, const char *text, size_t length, Piece *longer);

static inline uint64_t piece_apply(const Piece *piece, uint64_t hash)
{
    return hash * piece->factor + piece->offsets[hash % PIECE_CLASSES];
}
