// The layers that keys stand for: version_2 keys parsed, and the hashes that decoding has named.
// Threads may share one.
#pragma once

#include "cache/cache.h"
#include "cache/format/key_variants.h"

typedef struct Glossary Glossary;

// The numbers that filters compare.
enum {
    SHAPE_IN = 0, // b, f, y, x
    SHAPE_OUT = 4,
    SHAPE_K = 5, // this and the next three: y, x
    SHAPE_STRIDE = 7,
    SHAPE_DILATION = 9,
    SHAPE_PAD = 11,
    SHAPE_GROUPS = 13,
    SHAPE_COUNT,
};

typedef struct {
    char *spec;
    Spelling spelling; // SPELLING_OLD_GROUPS, or else SPELLING_CURRENT
    LayerKind kind;
    DataType type;
    Layout layout;
    int64_t shape[SHAPE_COUNT];
} KeyName;

Glossary *glossary_new(void);
void glossary_free(Glossary *glossary);
// NULL for a hash without a name and for a malformed key. It lives as long as the glossary.
const KeyName *glossary_name(Glossary *glossary, CacheAddress address);
const KeyName *glossary_hash_name(Glossary *glossary, uint64_t hash);
// Whether it has a name for the hash, without hashing a remembered one again.
bool glossary_mentions(Glossary *glossary, uint64_t hash);
// The entry's section, or for a hash what its kernel or its name tells: "CONVOLUTION", or "". The
// glossary may be NULL.
const char *glossary_kind(Glossary *glossary, const CacheEntry *entry);

// Remembers the layer under its hash in that spelling. Returns whether the hash is new.
bool glossary_add(Glossary *glossary, const Layer *layer, Spelling spelling);
// Adds the names in the file, if it exists. Each is hashed again before it is first given out.
bool glossary_load(Glossary *glossary, const char *path, Error *error);
// Keeps the names that others have saved meanwhile.
bool glossary_save(Glossary *glossary, const char *path, Error *error);
