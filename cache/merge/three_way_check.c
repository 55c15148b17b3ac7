#include "cache/merge/three_way_check.h"

#include "cache/edit/foreign_entries.h"
#include "cache/format/collisions.h"
#include "cache/format/lookup.h"
#include "cache/inspect/diff.h"
#include "layer/identity.h"
#include "layer/spec.h"

#include <string.h>

// What a device asks for: OpenVINO for a layer, or clDNN for a hash.
typedef struct {
    const char *units, *hash;
    const Layer *layer;
} CacheQuery;

typedef struct {
    const Merge *merge;
    const Cache *result;
    const Strings *own;
    Error *error;
} ThreeWayCheck;

static bool is_edit_of(const Cache *side, const Cache *base, const Strings *own)
{
    size_t foreign = 0, kept = 0;
    cache_each (entry, base) {
        if (foreign_entry(base, entry, own)) {
            foreign++;
            kept += cache_find(side, cache_address(entry)) != NULL;
        }
    }
    return foreign && (2 * kept >= foreign || foreign_cache(side, own));
}

bool three_way_shares_foreign_base(const Merge *merge, const Strings *own)
{
    bool shared = merge->base != NULL;
    vector_each (side, &merge->sides)
        shared = shared && is_edit_of(*side, merge->base, own);
    return shared;
}

static const CacheEntry *answer_of(const Cache *cache, const CacheQuery *query)
{
    if (query->layer)
        return lookup_entry(cache, READER_OPENVINO, query->layer, strtoll(query->units, NULL, 10));
    bool has_section = lookup_flat_section(cache, query->units);
    return lookup_flat_entry(cache, has_section ? query->units : FALLBACK_SECTION, query->hash);
}

static bool same_answer(const CacheEntry *a, const CacheEntry *b)
{
    if (!a || !b || !a->kernel || !b->kernel)
        return !(a && a->kernel) && !(b && b->kernel);
    return strcmp(a->kernel, b->kernel) == 0 && a->index == b->index;
}

static bool has_entry(const Cache *cache, const CacheEntry *entry)
{
    return same_answer(cache_find(cache, cache_address(entry)), entry);
}

// Whether the entry is new, and stays in the result without effect. One for the device's own
// section rightly comes before one for section 24, and a side that has both has chosen so.
static bool is_newly_hidden(const ThreeWayCheck *check, const CacheQuery *query,
                            const CacheEntry *entry, const CacheEntry *merged)
{
    bool hidden = !same_answer(entry, merged) && !has_entry(check->merge->base, entry) &&
                  has_entry(check->result, entry) &&
                  (!merged || strcmp(merged->section->units, entry->section->units) == 0);
    vector_each (side, &check->merge->sides)
        hidden =
            hidden && !(has_entry(*side, entry) && same_answer(answer_of(*side, query), merged));
    return hidden;
}

static bool check_query(const ThreeWayCheck *check, CacheQuery query)
{
    const CacheEntry *merged = answer_of(check->result, &query), *lost = NULL;
    bool in_a_side = false, hidden = false;
    vector_each (side, &check->merge->sides) {
        const CacheEntry *entry = answer_of(*side, &query);
        in_a_side |= same_answer(entry, merged);
        if (!hidden && entry && foreign_entry(*side, entry, check->own)) {
            lost = entry;
            hidden = is_newly_hidden(check, &query, entry, merged);
        }
    }
    if (!lost || (in_a_side && !hidden))
        return true;
    SCOPED char *layer = query.layer ? spec_format(query.layer) : xstrdup(query.hash);
    SCOPED char *found = merged && merged->kernel
                             ? xasprintf("%s %ld", merged->kernel, (long)merged->index)
                             : xstrdup("nothing");
    return error_set(check->error, ERROR_INPUT,
                     "with the changes of both sides, a device with %s compute units would find %s "
                     "for %s, where one side has %s %ld",
                     query.units, found, layer, lost->kernel, (long)lost->index);
}

// A key comes before the hashes of its layer, in each form of bias and activation.
static bool check_key(const ThreeWayCheck *check, const CacheEntry *entry)
{
    const char *units = entry->section->units;
    Layer layer;
    if (!entry->section->kind || !cache_parse_number(units, NULL) ||
        !identity_parse_key(entry->section->kind, entry->key, &layer, IGNORE_ERROR))
        return true;
    bool ok = check_query(check, (CacheQuery){units, .layer = &layer});
    vector_each (side, &check->merge->sides) {
        SCOPED HiddenEntries forms = collision_hidden_by_key(*side, units, &layer);
        vector_each (form, &forms)
            ok = ok && check_query(check, (CacheQuery){units, .layer = &form->layer});
    }
    return ok;
}

// clDNN reads section 24 only while the device has none, so a section matters if a side lacks it.
static bool check_flat_section(const ThreeWayCheck *check, const char *units)
{
    bool in_all = true, ok = true;
    vector_each (side, &check->merge->sides)
        in_all = in_all && lookup_flat_section(*side, units);
    if (in_all || !cache_parse_number(units, NULL))
        return true;
    vector_each (side, &check->merge->sides)
        for (size_t i = 0; ok && i < cache_count(*side); i++)
            ok = check_query(check, (CacheQuery){units, cache_entry(*side, i)->key});
    return ok;
}

bool three_way_check(const Merge *merge, const Cache *result, const Strings *own, Error *error)
{
    ThreeWayCheck check = {merge, result, own, error};
    bool ok = true;
    vector_each (side, &merge->sides) {
        SCOPED Differences changes = diff_caches(merge->base, *side);
        vector_each (change, &changes)
            ok = ok && check_key(&check, change->after ? change->after : change->before);
        SCOPED_STRINGS Strings flat = lookup_flat_names(*side);
        vector_each (units, &flat)
            ok = ok &&
                 (cache_format(result) == FORMAT_VERSIONED || check_flat_section(&check, *units));
    }
    return ok;
}
