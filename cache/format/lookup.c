#include "cache/format/lookup.h"

#include "layer/identity.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { FALLBACK_UNITS = 24 };

static const char *const readers[] = {"tunescope", "openvino", "cldnn", "cldnn-online"};
const Names cache_reader_names = NAMES("reader", readers);

typedef struct {
    const Cache *cache;
    CacheReader reader;
    Lookup lookup;
} LookupState;

CacheReader lookup_native_reader(const Cache *cache)
{
    return cache_format(cache) == FORMAT_FLAT ? READER_CLDNN : READER_OPENVINO;
}

static bool is_cldnn(CacheReader reader)
{
    return reader == READER_CLDNN || reader == READER_CLDNN_ONLINE;
}

const CacheSection *lookup_flat_section(const Cache *cache, const char *units)
{
    for (size_t i = 1; i < cache_section_count(cache); i++) {
        const CacheSection *section = cache_section(cache, i);
        if (strcmp(section->version, "flat") == 0 && strcmp(section->units, units) == 0)
            return section;
    }
    return NULL;
}

const CacheEntry *lookup_flat_entry(const Cache *cache, const char *units, const char *hash)
{
    const CacheEntry *entry = cache_find(cache, (CacheAddress){units, NULL, hash});
    // One that OpenVINO reads in a flat section is in the first.
    if (!entry || (!entry->section->repeated && strcmp(entry->section->version, "flat") == 0))
        return entry;
    const CacheSection *section = lookup_flat_section(cache, units);
    while (entry && entry->section != section)
        entry = entry->next_duplicate;
    return entry;
}

bool lookup_cldnn_reads(const Cache *cache, const CacheEntry *entry)
{
    return strcmp(entry->section->version, "flat") == 0 &&
           lookup_flat_entry(cache, entry->section->units, entry->key) == entry;
}

Strings lookup_flat_names(const Cache *cache)
{
    Strings names = {0};
    for (size_t i = 1; i < cache_section_count(cache); i++)
        if (strcmp(cache_section(cache, i)->version, "flat") == 0)
            strings_add(&names, cache_section(cache, i)->units);
    return names;
}

static const CacheEntry *find_as_reader(const LookupState *search, CacheAddress address,
                                        KeyVariant key_variant)
{
    if (is_cldnn(search->reader))
        return lookup_flat_entry(search->cache, address.units, address.key);
    const CacheEntry *entry = cache_find(search->cache, address);
    if (!entry)
        return NULL;
    if (search->reader == READER_OPENVINO)
        return entry->section->repeated ? NULL : entry;
    // We write only the current key variant, so our own entry under another is another layer's.
    return key_variant != KEY_VARIANT_CURRENT && entry->extended ? NULL : entry;
}

// Takes over `key`.
static void add_step(LookupState *search, int64_t units, const char *kind, char *key,
                     KeyVariant key_variant)
{
    LookupStep step = {.kind = kind, .key = key, .key_variant = key_variant};
    snprintf(step.units, sizeof step.units, "%" PRId64, units);
    step.entry = find_as_reader(search, (CacheAddress){step.units, kind, key}, key_variant);
    vector_push(&search->lookup.steps, step);
}

static void add_hash_step(LookupState *search, int64_t units, uint64_t hash, KeyVariant key_variant)
{
    add_step(search, units, NULL, xasprintf("%" PRIu64, hash), key_variant);
}

static void add_key_step(LookupState *search, int64_t units, const Layer *layer,
                         KeyVariant key_variant)
{
    if (!is_cldnn(search->reader))
        add_step(search, units, identity_kind(layer), identity_key(layer), key_variant);
}

static void search_section(LookupState *search, const Layer *layer, int64_t units)
{
    Layer variant;
    bool has_4d = key_variant_fc_4d(layer, &variant);
    add_key_step(search, units, layer, KEY_VARIANT_CURRENT);
    if (layer->zero_points && search->reader == READER_TUNESCOPE)
        add_step(search, units, identity_kind(layer), identity_old_key(layer), KEY_VARIANT_CURRENT);
    if (has_4d)
        add_key_step(search, units, &variant, KEY_VARIANT_FC_4D);
    add_hash_step(search, units, identity_hash(layer), KEY_VARIANT_CURRENT);
    if (has_4d)
        add_hash_step(search, units, identity_hash(&variant), KEY_VARIANT_FC_4D);
}

// The sections that the reader tries, in order. Returns how many.
static size_t sections_to_try(const LookupState *search, int64_t units, int64_t sections[2])
{
    SCOPED char *name = xasprintf("%" PRId64, units);
    sections[0] = units;
    sections[1] = FALLBACK_UNITS;
    bool falls_back = search->reader == READER_OPENVINO ||
                      (search->reader == READER_CLDNN && !lookup_flat_section(search->cache, name));
    return falls_back && units != FALLBACK_UNITS ? 2 : 1;
}

Lookup lookup_layer(const Cache *cache, CacheReader reader, const Layer *layer, int64_t units)
{
    LookupState search = {cache, reader};
    int64_t sections[2];
    size_t count = sections_to_try(&search, units, sections);
    uint64_t old_hash = key_variant_hash(layer, KEY_VARIANT_OLD_GROUPS);
    // To clDNN, today's hash of a layer with groups is that of the layer without.
    if (old_hash && is_cldnn(reader))
        add_hash_step(&search, sections[count - 1], old_hash, KEY_VARIANT_OLD_GROUPS);
    for (size_t i = 0; i < count; i++)
        search_section(&search, layer, sections[i]);
    for (size_t i = 0; old_hash && !is_cldnn(reader) && i < count; i++)
        add_hash_step(&search, sections[i], old_hash, KEY_VARIANT_OLD_GROUPS);

    vector_each (step, &search.lookup.steps)
        if (step->entry && !search.lookup.winner)
            search.lookup.winner = step;
    return search.lookup;
}

void lookup_free(Lookup *lookup)
{
    vector_each (step, &lookup->steps)
        free(step->key);
    vector_free(&lookup->steps);
    lookup->winner = NULL;
}

const CacheEntry *lookup_entry(const Cache *cache, CacheReader reader, const Layer *layer,
                               int64_t units)
{
    SCOPED_WITH(lookup_free) Lookup lookup = lookup_layer(cache, reader, layer, units);
    const CacheEntry *entry = lookup.winner ? lookup.winner->entry : NULL;
    return entry;
}
