#include "cache/edit/layer_entry.h"

#include "cache/format/collisions.h"
#include "cache/format/lookup.h"
#include "layer/identity.h"
#include "layer/spec.h"

#include <inttypes.h>

static char *describe(const Layer *other, const CacheEntry *entry)
{
    SCOPED char *spec = spec_format(other);
    return xasprintf("'%s' would no longer find its %s %" PRId64 " (%s in section %s)", spec,
                     entry->kernel ? entry->kernel : "?", entry->index, entry->key,
                     entry->section->units);
}

static LayerAddress hash_place(const Cache *cache, const char *units, const Layer *layer,
                               KeyVariant key_variant)
{
    LayerAddress place = {NULL, xasprintf("%" PRIu64, key_variant_hash(layer, key_variant))};
    const CacheEntry *entry = cache_find(cache, (CacheAddress){units, NULL, place.key});
    Layer other;
    if (entry && key_variant == KEY_VARIANT_CURRENT &&
        collision_other_owner(cache, entry, layer, &other))
        place.side_effect = describe(&other, entry);
    return place;
}

// The layer in the key variant of the entry that serves it in the section, which is returned; or
// NULL.
static const CacheEntry *serving_entry(const Cache *cache, const char *units, const Layer *layer,
                                       Layer *variant)
{
    int64_t count = strtoll(units, NULL, 10);
    SCOPED_WITH(lookup_free) Lookup lookup = lookup_layer(cache, READER_TUNESCOPE, layer, count);
    const LookupStep *step = lookup.winner;
    const CacheEntry *entry =
        step && step->key_variant != KEY_VARIANT_OLD_GROUPS ? step->entry : NULL;
    *variant = *layer;
    if (entry && step->key_variant == KEY_VARIANT_FC_4D)
        key_variant_fc_4d(layer, variant);
    return entry;
}

// Only clDNN still reads the old key variant of groups, and only flat files are for it. It keeps a
// layer with groups apart from the others with its hash.
static LayerAddress flat_place(const Cache *cache, const char *units, const Layer *layer,
                               bool may_add_old)
{
    LayerAddress place = hash_place(cache, units, layer, KEY_VARIANT_CURRENT);
    if (!key_variant_hash(layer, KEY_VARIANT_OLD_GROUPS))
        return place;
    LayerAddress old = hash_place(cache, units, layer, KEY_VARIANT_OLD_GROUPS);
    bool has_own = !place.side_effect && cache_find(cache, (CacheAddress){units, NULL, place.key});
    bool takes_old =
        cache_find(cache, (CacheAddress){units, NULL, old.key}) || (may_add_old && !has_own);
    layer_address_free(takes_old ? &place : &old);
    return takes_old ? old : place;
}

// A key, unless it would hide the hash of a layer with another bias or activation. The layer's own
// hash will do then, if no likely layer with other groups gets as far as that.
static LayerAddress versioned_place(const Cache *cache, const char *units, const Layer *layer)
{
    LayerAddress place = {identity_kind(layer), identity_key(layer)};
    SCOPED HiddenEntries hidden = collision_hidden_by_key(cache, units, layer);
    vector_each (other, &hidden)
        if (!place.side_effect && !other->entry->section->kind &&
            identity_hash(&other->layer) != identity_hash(layer))
            place.side_effect = describe(&other->layer, other->entry);
    if (!place.side_effect || !collision_likely_have_keys(cache, units, layer))
        return place;
    layer_address_free(&place);
    return hash_place(cache, units, layer, KEY_VARIANT_CURRENT);
}

LayerAddress layer_address_to_set(const Cache *cache, const char *units, const Layer *layer,
                                  bool for_intel)
{
    Layer variant;
    const CacheEntry *entry = serving_entry(cache, units, layer, &variant);
    if (!entry && for_intel)
        key_variant_fc_4d(layer, &variant);
    if (cache_format(cache) == FORMAT_FLAT)
        return flat_place(cache, units, &variant, for_intel);
    bool has_hash = entry && !entry->section->kind;
    // In a mixed file, clDNN would never see a key.
    if (has_hash &&
        (collision_all_have_keys(cache, units, &variant) || lookup_cldnn_reads(cache, entry))) {
        LayerAddress place = hash_place(cache, units, &variant, KEY_VARIANT_CURRENT);
        if (!place.side_effect)
            return place;
        layer_address_free(&place);
    }
    return versioned_place(cache, units, &variant);
}

LayerAddress layer_address_of_entry(const Cache *cache, const char *units, const Layer *layer)
{
    Layer variant;
    const CacheEntry *entry = serving_entry(cache, units, layer, &variant);
    if (cache_format(cache) == FORMAT_FLAT)
        return flat_place(cache, units, &variant, false);
    return entry && !entry->section->kind
               ? hash_place(cache, units, &variant, KEY_VARIANT_CURRENT)
               : (LayerAddress){identity_kind(&variant), identity_key(&variant)};
}

void layer_address_free(LayerAddress *place)
{
    free(place->key);
    free(place->side_effect);
}
