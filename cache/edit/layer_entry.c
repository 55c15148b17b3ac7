#include "cache/edit/layer_entry.h"

#include "cache/format/lookup.h"
#include "cache/format/shared_entries.h"
#include "layer/identity.h"
#include "layer/spec.h"

#include <inttypes.h>
#include <string.h>

static char *describe(const Layer *twin, const CacheEntry *entry)
{
    char *spec = spec_format(twin);
    char *text = xasprintf("'%s' would no longer find its %s %" PRId64 " (%s in section %s)", spec,
                           entry->kernel ? entry->kernel : "?", entry->index, entry->key,
                           entry->section->units);
    free(spec);
    return text;
}

static Place hash_place(const Cache *cache, const char *units, const Layer *layer,
                        Spelling spelling)
{
    Place place = {NULL, xasprintf("%" PRIu64, spelling_hash(layer, spelling))};
    const CacheEntry *entry = cache_find(cache, (CacheAddress){units, NULL, place.key});
    Layer twin;
    if (entry && spelling == SPELLING_CURRENT && twins_own_hash(cache, entry, layer, &twin))
        place.side_effect = describe(&twin, entry);
    return place;
}

// The layer in the spelling of the entry that serves it in the section, which is returned; or NULL.
static const CacheEntry *serving_entry(const Cache *cache, const char *units, const Layer *layer,
                                       Layer *spelt)
{
    Lookup lookup = lookup_layer(cache, READER_TUNESCOPE, layer, strtoll(units, NULL, 10));
    const LookupStep *step = lookup.winner;
    const CacheEntry *entry = step && step->spelling != SPELLING_OLD_GROUPS ? step->entry : NULL;
    *spelt = *layer;
    if (entry && step->spelling == SPELLING_FC_4D)
        spelling_fc_4d(layer, spelt);
    lookup_free(&lookup);
    return entry;
}

// Only clDNN still reads the old spelling of groups, and only flat files are for it. It keeps a
// layer with groups apart from its twins.
static Place flat_place(const Cache *cache, const char *units, const Layer *layer, bool may_add_old)
{
    Place place = hash_place(cache, units, layer, SPELLING_CURRENT);
    if (!spelling_hash(layer, SPELLING_OLD_GROUPS))
        return place;
    Place old = hash_place(cache, units, layer, SPELLING_OLD_GROUPS);
    bool has_own = !place.side_effect && cache_find(cache, (CacheAddress){units, NULL, place.key});
    bool takes_old =
        cache_find(cache, (CacheAddress){units, NULL, old.key}) || (may_add_old && !has_own);
    place_free(takes_old ? &place : &old);
    return takes_old ? old : place;
}

// A key, unless it would hide the hash of a layer with another bias or activation. The layer's own
// hash will do then, if no likely layer with other groups gets as far as that.
static Place versioned_place(const Cache *cache, const char *units, const Layer *layer)
{
    Place place = {identity_kind(layer), identity_key(layer)};
    Twins twins = twins_behind_key(cache, units, layer);
    vector_each (twin, &twins)
        if (!place.side_effect && !twin->entry->section->kind &&
            identity_hash(&twin->layer) != identity_hash(layer))
            place.side_effect = describe(&twin->layer, twin->entry);
    vector_free(&twins);
    if (!place.side_effect || !twins_likely_have_keys(cache, units, layer))
        return place;
    place_free(&place);
    return hash_place(cache, units, layer, SPELLING_CURRENT);
}

Place place_to_set(const Cache *cache, const char *units, const Layer *layer, bool for_intel)
{
    Layer spelt;
    const CacheEntry *entry = serving_entry(cache, units, layer, &spelt);
    if (!entry && for_intel)
        spelling_fc_4d(layer, &spelt);
    if (cache_format(cache) == FORMAT_FLAT)
        return flat_place(cache, units, &spelt, for_intel);
    bool has_hash = entry && !entry->section->kind;
    // In a mixed file, clDNN would never see a key.
    if (has_hash &&
        (twins_all_have_keys(cache, units, &spelt) || lookup_cldnn_reads(cache, entry))) {
        Place place = hash_place(cache, units, &spelt, SPELLING_CURRENT);
        if (!place.side_effect)
            return place;
        place_free(&place);
    }
    return versioned_place(cache, units, &spelt);
}

Place place_of_entry(const Cache *cache, const char *units, const Layer *layer)
{
    Layer spelt;
    const CacheEntry *entry = serving_entry(cache, units, layer, &spelt);
    if (cache_format(cache) == FORMAT_FLAT)
        return flat_place(cache, units, &spelt, false);
    return entry && !entry->section->kind ? hash_place(cache, units, &spelt, SPELLING_CURRENT)
                                          : (Place){identity_kind(&spelt), identity_key(&spelt)};
}

void place_free(Place *place)
{
    free(place->key);
    free(place->side_effect);
}
