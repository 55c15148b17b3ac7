#include "cache/merge/detect_conflicts.h"

// One side's change, to a whole entry or to one record.
typedef struct {
    int side;
    const cJSON *item; // NULL for a removal
} Proposal;

typedef VECTOR(Proposal) Proposals;

static const Proposal *first_or_last(const Proposals *proposals, MergePolicy policy)
{
    return policy == POLICY_LAST ? vector_last(proposals) : proposals->items;
}

static bool times_are_comparable(const EntryMerge *merging, const Proposals *proposals)
{
    vector_each (proposal, proposals) {
        for (const Proposal *earlier = proposals->items; earlier < proposal; earlier++) {
            CacheRecord a = record_from_json(earlier->item), b = record_from_json(proposal->item);
            if (!sources_comparable(merging->sources, &a, &b))
                return false;
        }
    }
    return true;
}

// Times are compared only between records of one device and layer, and never against a pin.
static const Proposal *fastest_proposal(const EntryMerge *merging, const Proposals *proposals)
{
    if (!times_are_comparable(merging, proposals))
        return NULL;
    const Proposal *best = proposals->items;
    bool any_pinned = false;
    vector_each (proposal, proposals) {
        double time_us = record_from_json(proposal->item).time_us;
        if (time_us <= 0)
            return NULL;
        if (time_us < json_number(best->item, "time_us"))
            best = proposal;
        any_pinned |= json_bool(proposal->item, "pinned");
    }
    return any_pinned && !json_bool(best->item, "pinned") ? NULL : best;
}

// Marks the row as settled or in conflict, and returns the chosen proposal, if there is one.
static const Proposal *resolve(const EntryMerge *merging, const Proposals *proposals, MergeRow *row)
{
    const Proposal *chosen = NULL;
    if (merging->pick != NO_SIDE) {
        chosen = proposals->items;
        vector_each (proposal, proposals)
            if (proposal->side == merging->pick)
                chosen = proposal;
    } else if (merging->policy == POLICY_FASTEST) {
        chosen = fastest_proposal(merging, proposals);
    } else if (merging->policy != POLICY_FAIL) {
        chosen = first_or_last(proposals, merging->policy);
    }
    if (!chosen || row->state == ROW_CONFLICT) {
        row->state = ROW_CONFLICT;
        return NULL;
    }
    row->state = ROW_SETTLED;
    row->side = merging->pick != NO_SIDE ? merging->pick : chosen->side;
    return chosen;
}

static bool records_agree(const Proposals *proposals)
{
    CacheRecord first = record_from_json(proposals->items->item);
    vector_each (proposal, proposals) {
        CacheRecord record = record_from_json(proposal->item);
        if (!proposal->item != !proposals->items->item || !record_same_choice(&first, &record))
            return false;
    }
    return true;
}

static const Proposal *agreed_record(const EntryMerge *merging, const Proposals *proposals)
{
    vector_each (proposal, proposals)
        if (json_bool(proposal->item, "pinned"))
            return proposal;
    const Proposal *fastest =
        merging->policy == POLICY_FASTEST ? fastest_proposal(merging, proposals) : NULL;
    return fastest ? fastest : first_or_last(proposals, merging->policy);
}

// The record that the result has for the device and layer of `like`, or NULL.
static const cJSON *merge_record(const EntryMerge *merging, const Proposals *values,
                                 const cJSON *base, const cJSON *like, MergeRow *row)
{
    const char *device = json_string(like, "device"), *layer = json_string(like, "layer");
    const cJSON *original = value_find_record(base, device, layer);
    SCOPED Proposals proposals = {0};
    vector_each (value, values) {
        const cJSON *record = value_find_record(value->item, device, layer);
        if (!value_equal(record, original))
            vector_push(&proposals, (Proposal){value->side, record});
    }
    const Proposal *chosen = !proposals.count            ? NULL
                             : records_agree(&proposals) ? agreed_record(merging, &proposals)
                                                         : resolve(merging, &proposals, row);
    return chosen ? chosen->item : original;
}

// Gives `result` each side's records, the first time that their device and layer come up.
static void gather_records(const EntryMerge *merging, const Proposals *values, const cJSON *base,
                           cJSON *result, MergeRow *row)
{
    vector_each (value, values) {
        const cJSON *records = value_records(value->item);
        json_each (item, records) {
            if (!record_is_well_formed(item) ||
                value_find_record(result, json_string(item, "device"), json_string(item, "layer")))
                continue;
            const cJSON *record = merge_record(merging, values, base, item, row);
            if (record)
                value_put_record(result, cJSON_Duplicate(record, true));
        }
    }
}

static bool same_choice(const cJSON *a, const cJSON *b)
{
    return value_is_well_formed(a) && value_is_well_formed(b) && value_equal(a->child, b->child) &&
           value_equal(a->child->next, b->child->next);
}

// Makes `model`'s leading record the newest, so that the first two elements stay.
static void keep_leading_record(cJSON *result, const cJSON *model)
{
    const cJSON *leading = value_leading_record(model);
    const cJSON *record =
        value_find_record(result, json_string(leading, "device"), json_string(leading, "layer"));
    if (record)
        value_put_record(result, cJSON_Duplicate(record, true));
}

static cJSON *merge_records(const EntryMerge *merging, const Proposals *values, const cJSON *base,
                            MergeRow *row)
{
    const cJSON *model = first_or_last(values, merging->policy)->item;
    cJSON *result = cJSON_Duplicate(model, true);
    for (cJSON *records = value_records(result), *item = records->child, *next; item; item = next) {
        next = item->next;
        if (record_is_well_formed(item))
            cJSON_Delete(cJSON_DetachItemViaPointer(records, item));
    }
    gather_records(merging, values, base, result, row);
    keep_leading_record(result, model);
    return result;
}

static char *value_of_side(const EntryMerge *merging, int side)
{
    const SideEntry *side_entry = &merging->sides[side];
    return side_entry->entry ? cache_value(side_entry->cache, side_entry->entry) : NULL;
}

// A value without records in effect applies to every device, so all the others must be the same.
// A later release's records can't be merged, and mustn't be dropped silently.
static bool values_agree(const Proposals *values)
{
    bool all_recorded = true, all_same = true;
    vector_each (value, values) {
        if (value_is_newer(value->item))
            return false;
        all_recorded &= value_leading_record(value->item) != NULL;
        all_same &= same_choice(value->item, values->items->item);
    }
    return all_recorded || all_same;
}

static char *merge_agreeing_values(const EntryMerge *merging, const Proposals *values,
                                   const cJSON *base, MergeRow *row)
{
    SCOPED Proposals recorded = {0};
    const Proposal *pinned = NULL, *fullest = values->items;
    vector_each (value, values) {
        if (value_leading_record(value->item))
            vector_push(&recorded, *value);
        else if (value_is_pinned(value->item))
            pinned = value;
        if (cJSON_GetArraySize(value->item) > cJSON_GetArraySize(fullest->item))
            fullest = value;
    }
    if (!recorded.count)
        return value_of_side(merging, (pinned ? pinned : fullest)->side);
    cJSON *merged = merge_records(merging, &recorded, base, row);
    if (pinned)
        value_pin(merged, NULL, true);
    return json_finish(merged);
}

static char *merge_values(const EntryMerge *merging, const Proposals *values, MergeRow *row)
{
    if (!values_agree(values))
        return resolve(merging, values, row) ? value_of_side(merging, row->side) : NULL;
    const SideEntry *original = merging->base;
    SCOPED_JSON cJSON *base =
        original && original->entry ? value_of(original->cache, original->entry) : NULL;
    return merge_agreeing_values(merging, values, value_leading_record(base) ? base : NULL, row);
}

static bool same_entry(const SideEntry *a, const SideEntry *b)
{
    return cache_same_value(a->cache, a->entry, b->cache, b->entry);
}

void merge_entry(const EntryMerge *merging, MergeRow *row)
{
    free(row->value);
    *row = (MergeRow){row->address, ROW_CLEAN, NO_SIDE};
    // Only a side that differs from the base counts; without a base, one that has an entry.
    SCOPED Proposals values = {0};
    bool unanimous = true;
    for (size_t i = 0; i < merging->count; i++) {
        const SideEntry *side = &merging->sides[i];
        if (merging->base ? same_entry(side, merging->base) : !side->entry)
            continue;
        vector_push(&values, (Proposal){(int)i});
        unanimous &= same_entry(side, &merging->sides[values.items->side]);
    }
    if (unanimous) {
        row->value = value_of_side(merging, values.count ? values.items->side : 0);
    } else {
        vector_each (value, &values) {
            const SideEntry *side = &merging->sides[value->side];
            value->item = side->entry ? value_of(side->cache, side->entry) : NULL;
        }
        row->value = merge_values(merging, &values, row);
        vector_each (value, &values)
            cJSON_Delete((cJSON *)value->item);
    }
    if (row->state == ROW_CONFLICT) {
        free(row->value);
        *row = (MergeRow){row->address, ROW_CONFLICT, NO_SIDE};
    }
}
