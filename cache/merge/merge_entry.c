#include "cache/merge/merge_entry.h"

#include "cache/format/record.h"

#include <string.h>

// What one side wants, for a whole entry or for one record.
typedef struct {
    int side;
    const cJSON *item; // NULL when it wants it gone
} Claim;

typedef VECTOR(Claim) Claims;

static const Claim *first_or_last(const Claims *claims, MergePolicy policy)
{
    return policy == POLICY_LAST ? vector_last(claims) : claims->items;
}

static bool times_are_comparable(const Dispute *dispute, const Claims *claims)
{
    vector_each (claim, claims) {
        for (const Claim *earlier = claims->items; earlier < claim; earlier++) {
            CacheRecord a = record_from_json(earlier->item), b = record_from_json(claim->item);
            if (!sources_comparable(dispute->sources, &a, &b))
                return false;
        }
    }
    return true;
}

// Times are compared only between records of one device and layer, and never against a pin.
static const Claim *fastest_claim(const Dispute *dispute, const Claims *claims)
{
    if (!times_are_comparable(dispute, claims))
        return NULL;
    const Claim *best = claims->items;
    bool any_pinned = false;
    vector_each (claim, claims) {
        double time_us = record_from_json(claim->item).time_us;
        if (time_us <= 0)
            return NULL;
        if (time_us < json_number(best->item, "time_us"))
            best = claim;
        any_pinned |= json_bool(claim->item, "pinned");
    }
    return any_pinned && !json_bool(best->item, "pinned") ? NULL : best;
}

// Marks the row as settled or in conflict, and returns the claim that stands, if one does.
static const Claim *settle(const Dispute *dispute, const Claims *claims, MergeRow *row)
{
    const Claim *standing = NULL;
    if (dispute->pick != NO_SIDE) {
        standing = claims->items;
        vector_each (claim, claims)
            if (claim->side == dispute->pick)
                standing = claim;
    } else if (dispute->policy == POLICY_FASTEST) {
        standing = fastest_claim(dispute, claims);
    } else if (dispute->policy != POLICY_FAIL) {
        standing = first_or_last(claims, dispute->policy);
    }
    if (!standing || row->state == ROW_CONFLICT) {
        row->state = ROW_CONFLICT;
        return NULL;
    }
    row->state = ROW_SETTLED;
    row->side = dispute->pick != NO_SIDE ? dispute->pick : standing->side;
    return standing;
}

static bool records_agree(const Claims *claims)
{
    CacheRecord first = record_from_json(claims->items->item);
    vector_each (claim, claims) {
        CacheRecord record = record_from_json(claim->item);
        if (!claim->item != !claims->items->item || !record_same_choice(&first, &record))
            return false;
    }
    return true;
}

static const Claim *agreed_record(const Dispute *dispute, const Claims *claims)
{
    vector_each (claim, claims)
        if (json_bool(claim->item, "pinned"))
            return claim;
    const Claim *fastest =
        dispute->policy == POLICY_FASTEST ? fastest_claim(dispute, claims) : NULL;
    return fastest ? fastest : first_or_last(claims, dispute->policy);
}

// The record that the result has for the device and layer of `like`, or NULL.
static const cJSON *unite_record(const Dispute *dispute, const Claims *values, const cJSON *base,
                                 const cJSON *like, MergeRow *row)
{
    const char *device = json_string(like, "device"), *layer = json_string(like, "layer");
    const cJSON *original = value_find_record(base, device, layer);
    Claims claims = {0};
    vector_each (value, values) {
        const cJSON *record = value_find_record(value->item, device, layer);
        if (!value_equal(record, original))
            vector_push(&claims, (Claim){value->side, record});
    }
    const Claim *standing = !claims.count            ? NULL
                            : records_agree(&claims) ? agreed_record(dispute, &claims)
                                                     : settle(dispute, &claims, row);
    const cJSON *record = standing ? standing->item : original;
    vector_free(&claims);
    return record;
}

// Gives `result` each side's records, the first time that their device and layer come up.
static void gather_records(const Dispute *dispute, const Claims *values, const cJSON *base,
                           cJSON *result, MergeRow *row)
{
    vector_each (value, values) {
        const cJSON *records = value_records(value->item), *item;
        cJSON_ArrayForEach (item, records) {
            if (!record_is_well_formed(item) ||
                value_find_record(result, json_string(item, "device"), json_string(item, "layer")))
                continue;
            const cJSON *record = unite_record(dispute, values, base, item, row);
            if (record)
                value_put_record(result, cJSON_Duplicate(record, true));
        }
    }
}

static bool same_head(const cJSON *a, const cJSON *b)
{
    return value_is_well_formed(a) && value_is_well_formed(b) && value_equal(a->child, b->child) &&
           value_equal(a->child->next, b->child->next);
}

// Makes the record that `model` leads with the newest, so that the first two elements stay.
static void lead_like(cJSON *result, const cJSON *model)
{
    const cJSON *leading = value_leading_record(model);
    const cJSON *record =
        value_find_record(result, json_string(leading, "device"), json_string(leading, "layer"));
    if (record)
        value_put_record(result, cJSON_Duplicate(record, true));
}

static char *unite_records(const Dispute *dispute, const Claims *values, const cJSON *base,
                           MergeRow *row)
{
    const cJSON *model = first_or_last(values, dispute->policy)->item;
    cJSON *result = cJSON_Duplicate(model, true);
    for (cJSON *records = value_records(result), *item = records->child, *next; item; item = next) {
        next = item->next;
        if (record_is_well_formed(item))
            cJSON_Delete(cJSON_DetachItemViaPointer(records, item));
    }
    gather_records(dispute, values, base, result, row);
    lead_like(result, model);
    return json_finish(result);
}

static char *value_of_side(const Dispute *dispute, int side)
{
    const Holding *holding = &dispute->sides[side];
    return holding->entry ? cache_value(holding->cache, holding->entry) : NULL;
}

// A value without records in effect speaks for every device, so all the others must say the same.
// A later release's records can't be united, and mustn't be dropped without a word.
static bool heads_agree(const Claims *values)
{
    bool all_recorded = true, all_same = true;
    vector_each (value, values) {
        if (value_is_newer(value->item))
            return false;
        all_recorded &= value_leading_record(value->item) != NULL;
        all_same &= same_head(value->item, values->items->item);
    }
    return all_recorded || all_same;
}

static char *unite_agreeing(const Dispute *dispute, const Claims *values, const cJSON *base,
                            MergeRow *row)
{
    Claims recorded = {0};
    const Claim *pinned = NULL, *fullest = values->items;
    vector_each (value, values) {
        if (value_leading_record(value->item))
            vector_push(&recorded, *value);
        else if (value_is_pinned(value->item))
            pinned = value;
        if (cJSON_GetArraySize(value->item) > cJSON_GetArraySize(fullest->item))
            fullest = value;
    }
    if (!recorded.count)
        return value_of_side(dispute, (pinned ? pinned : fullest)->side);
    char *text = unite_records(dispute, &recorded, base, row);
    vector_free(&recorded);
    if (!pinned)
        return text;
    cJSON *united = value_parse(text, strlen(text));
    free(text);
    value_pin(united, NULL, true);
    return json_finish(united);
}

static char *unite_claims(const Dispute *dispute, const Claims *values, MergeRow *row)
{
    if (!heads_agree(values))
        return settle(dispute, values, row) ? value_of_side(dispute, row->side) : NULL;
    const Holding *original = dispute->base;
    cJSON *base = original && original->entry ? value_of(original->cache, original->entry) : NULL;
    char *text = unite_agreeing(dispute, values, value_leading_record(base) ? base : NULL, row);
    cJSON_Delete(base);
    return text;
}

static bool same_holding(const Holding *a, const Holding *b)
{
    return cache_same_value(a->cache, a->entry, b->cache, b->entry);
}

void merge_entry(const Dispute *dispute, MergeRow *row)
{
    free(row->value);
    *row = (MergeRow){row->address, ROW_CLEAN, NO_SIDE};
    // Only a side that differs from the base has a say; without a base, one that has an entry.
    Claims values = {0};
    bool unanimous = true;
    for (size_t i = 0; i < dispute->count; i++) {
        const Holding *side = &dispute->sides[i];
        if (dispute->base ? same_holding(side, dispute->base) : !side->entry)
            continue;
        vector_push(&values, (Claim){(int)i});
        unanimous &= same_holding(side, &dispute->sides[values.items->side]);
    }
    if (unanimous) {
        row->value = value_of_side(dispute, values.count ? values.items->side : 0);
    } else {
        vector_each (value, &values) {
            const Holding *side = &dispute->sides[value->side];
            value->item = side->entry ? value_of(side->cache, side->entry) : NULL;
        }
        row->value = unite_claims(dispute, &values, row);
        vector_each (value, &values)
            cJSON_Delete((cJSON *)value->item);
    }
    vector_free(&values);
    if (row->state == ROW_CONFLICT) {
        free(row->value);
        *row = (MergeRow){row->address, ROW_CONFLICT, NO_SIDE};
    }
}
