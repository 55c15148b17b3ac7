// Finding a concrete layer's entry, step by step, as each reader of caches does.
#pragma once

#include "cache/cache.h"
#include "cache/format/key_variants.h"

// Where clDNN and OpenVINO look when the device's own section fails them.
#define FALLBACK_SECTION "24"

typedef enum {
    READER_TUNESCOPE,    // the key, then the hash, in the device's own section only
    READER_OPENVINO,     // the key, then the hash, then both again in section 24
    READER_CLDNN,        // the hash in a flat section: 24 when the device's is absent
    READER_CLDNN_ONLINE, // the same, without section 24
} CacheReader;

typedef struct {
    char units[24];
    const char *kind; // NULL for a hash
    char *key;
    KeyVariant key_variant;
    const CacheEntry *entry; // NULL when the reader finds nothing there
} LookupStep;

typedef struct {
    // All of them, in order: those after the winner show what it hides.
    VECTOR(LookupStep) steps;
    const LookupStep *winner; // the first with an entry, or NULL
} Lookup;

extern const Names cache_reader_names;

// The reader that such a file was written for: clDNN if it is flat, else OpenVINO.
CacheReader lookup_native_reader(const Cache *cache);
Lookup lookup_layer(const Cache *cache, CacheReader reader, const Layer *layer, int64_t units);
void lookup_free(Lookup *lookup);
// The winner's entry alone, or NULL.
const CacheEntry *lookup_entry(const Cache *cache, CacheReader reader, const Layer *layer,
                               int64_t units);

// clDNN knows nothing of versions, and reads the first flat section of a name. These two give NULL
// when there is none.
const CacheSection *lookup_flat_section(const Cache *cache, const char *units);
const CacheEntry *lookup_flat_entry(const Cache *cache, const char *units, const char *hash);
// Whether clDNN finds this very entry. In a mixed file it may be one that OpenVINO doesn't.
bool lookup_cldnn_reads(const Cache *cache, const CacheEntry *entry);
// The names of the flat sections. The caller frees them.
Strings lookup_flat_names(const Cache *cache);
