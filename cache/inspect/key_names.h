// The layers that keys stand for: version_2 keys parsed, and the hashes that decoding has named.
// Threads may share one.
#pragma once

#include "cache/cache.h"
#include "cache/format/key_variants.h"

typedef struct KeyNames KeyNames;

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
    KeyVariant key_variant; // KEY_VARIANT_OLD_GROUPS, or else KEY_VARIANT_CURRENT
    LayerKind kind;
    DataType type;
    Layout layout;
    int64_t shape[SHAPE_COUNT];
} KeyName;

KeyNames *key_names_new(void);
void key_names_free(KeyNames *key_names);
// NULL for a hash without a name and for a malformed key. It lives as long as `key_names`.
const KeyName *key_names_name(KeyNames *key_names, CacheAddress address);
const KeyName *key_names_hash_name(KeyNames *key_names, uint64_t hash);
// Whether it has a name for the hash, without hashing a loaded one again.
bool key_names_mentions(KeyNames *key_names, uint64_t hash);
// The entry's section, or for a hash what its kernel or its name tells: "CONVOLUTION", or "".
// `key_names` may be NULL.
const char *key_names_kind(KeyNames *key_names, const CacheEntry *entry);

// Adds the layer under its hash in that key variant. Returns whether the hash is new.
bool key_names_add(KeyNames *key_names, const Layer *layer, KeyVariant key_variant);
// Adds the names in the file, if it exists. Each is hashed again before it is first given out.
bool key_names_load(KeyNames *key_names, const char *path, Error *error);
// Keeps the names that others have saved meanwhile.
bool key_names_save(KeyNames *key_names, const char *path, Error *error);
