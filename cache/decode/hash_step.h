// Hashing the same text from many states at once.
//
// FNV-1a xors a byte into the state and multiplies. For ASCII, what the xor adds depends only on
// the state's low 7 bits, and those never depend on the higher ones. So a text of any length acts
// as state * PRIME^length + offset[low 7 bits]: one multiplication once the table is made.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Arrays of states have room for a whole number of lanes.
enum { HASH_STEP_CLASSES = 128, HASH_STEP_LANES = 8 };

typedef struct {
    uint64_t factor;
    uint64_t offsets[HASH_STEP_CLASSES];
} HashStep;

// Short text, built without printf or the heap.
typedef struct {
    char bytes[512];
    size_t length;
} ShortText;

void short_text_add(ShortText *buffer, const char *text);
// A number that is not negative, and then the text `after`.
void short_text_add_number(ShortText *buffer, int64_t number, const char *after);

extern const HashStep hash_step_of_nothing;

// Continues each hash over the text, byte by byte.
void hash_step_advance(const uint64_t *from, uint64_t *to, size_t count, const char *text,
                       size_t length);
// The same, through a table when there are enough of them to pay for it.
void hash_step_advance_many(const uint64_t *from, uint64_t *to, size_t count, const char *text,
                            size_t length);
void hash_step_compile(HashStep *step, const char *text, size_t length);
// Makes `longer` the hash step followed by the text.
void hash_step_extend(const HashStep *step, const char *text, size_t length, HashStep *longer);

static inline uint64_t hash_step_apply(const HashStep *step, uint64_t hash)
{
    return hash * step->factor + step->offsets[hash % HASH_STEP_CLASSES];
}
