#include "cache/format/collisions.h"

#include "cache/format/lookup.h"
#include "layer/identity.h"

#include <inttypes.h>
#include <string.h>

typedef VECTOR(int64_t) GroupCounts;

// The groups of the other layers with this one's hash.
static GroupCounts other_groups(const Layer *layer)
{
    GroupCounts counts = {0};
    int64_t in = layer->inputs[0].size[AXIS_F], out = layer->output.size[AXIS_F];
    for (int64_t small = 1; layer->kind == KIND_CONV && small * small <= in; small++) {
        const int64_t pair[] = {small, in / small};
        for (int i = 0; in % small == 0 && i < 1 + (pair[0] != pair[1]); i++)
            if (out % pair[i] == 0 && pair[i] != layer->groups)
                vector_push(&counts, pair[i]);
    }
    return counts;
}

static const CacheEntry *live_entry(const Cache *cache, CacheAddress address)
{
    const CacheEntry *entry = cache_find(cache, address);
    return entry && !entry->section->repeated ? entry : NULL;
}

static const CacheEntry *key_entry(const Cache *cache, const char *units, const Layer *layer)
{
    SCOPED char *key = identity_key(layer);
    return live_entry(cache, (CacheAddress){units, identity_kind(layer), key});
}

const CacheEntry *collision_find_hash(const Cache *cache, const char *units, const Layer *layer)
{
    SCOPED char *hash = xasprintf("%" PRIu64, identity_hash(layer));
    return live_entry(cache, (CacheAddress){units, NULL, hash});
}

static bool has_key_anywhere(const Cache *cache, const Layer *layer)
{
    for (size_t i = 0; i < cache_section_count(cache); i++) {
        const CacheSection *section = cache_section(cache, i);
        if (section->kind && key_entry(cache, section->units, layer))
            return true;
    }
    return false;
}

static bool is_likely(const Cache *cache, const Layer *layer)
{
    bool is_depthwise = layer->groups == layer->inputs[0].size[AXIS_F] &&
                        layer->groups == layer->output.size[AXIS_F];
    return layer->groups == 1 || is_depthwise || has_key_anywhere(cache, layer);
}

static bool have_keys(const Cache *cache, const char *units, const Layer *layer, bool only_likely)
{
    // The hash of another kind leaves out all its parameters, and a quantised one its zero points.
    DataType type = layer->inputs[0].type;
    if ((layer->kind != KIND_CONV && layer->kind != KIND_FC) ||
        (type != TYPE_F32 && type != TYPE_F16))
        return false;
    SCOPED GroupCounts counts = other_groups(layer);
    Layer other = *layer;
    bool all = true;
    vector_each (groups, &counts) {
        other.groups = *groups;
        all =
            all && (key_entry(cache, units, &other) || (only_likely && !is_likely(cache, &other)));
    }
    return all;
}

bool collision_all_have_keys(const Cache *cache, const char *units, const Layer *layer)
{
    return have_keys(cache, units, layer, false);
}

bool collision_likely_have_keys(const Cache *cache, const char *units, const Layer *layer)
{
    return have_keys(cache, units, layer, true);
}

bool collision_other_owner(const Cache *cache, const CacheEntry *entry, const Layer *layer,
                           Layer *other)
{
    bool for_depthwise = entry->kernel && strstr(entry->kernel, "depthwise");
    int64_t kernels_groups = for_depthwise ? layer->inputs[0].size[AXIS_F] : 1;
    SCOPED GroupCounts counts = other_groups(layer);
    *other = *layer;
    for (size_t i = 0; i < counts.count; i++) {
        other->groups = counts.items[i];
        if (!key_entry(cache, entry->section->units, other) &&
            (other->groups == kernels_groups || has_key_anywhere(cache, other)))
            return true;
    }
    return false;
}

static void add_if_found(const Cache *cache, const char *units, const Layer *layer,
                         HiddenEntries *hidden)
{
    const CacheEntry *entry = collision_find_hash(cache, units, layer);
    if (!entry)
        entry = key_entry(cache, FALLBACK_SECTION, layer);
    if (!entry)
        entry = collision_find_hash(cache, FALLBACK_SECTION, layer);
    if (entry)
        vector_push(hidden, (HiddenEntry){*layer, entry});
}

HiddenEntries collision_hidden_by_key(const Cache *cache, const char *units, const Layer *layer)
{
    HiddenEntries hidden = {0};
    if (key_entry(cache, units, layer))
        return hidden;
    add_if_found(cache, units, layer, &hidden);
    Layer other = *layer;
    uint64_t own_hash = identity_hash(layer);
    // An fc's hash has no bias.
    size_t forms = layer_is_convolution(layer) ? EPILOGUE_FORMS : EPILOGUE_ACTIVATIONS;
    for (size_t form = 0; layer_has_weights(layer) && form < forms; form++) {
        key_variant_set_epilogue(&other, form);
        if (identity_hash(&other) != own_hash)
            add_if_found(cache, units, &other, &hidden);
    }
    return hidden;
}
