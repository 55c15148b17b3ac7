#include "cache/edit/rebase.h"

#include "cache/edit/convert.h"
#include "cache/edit/edit.h"
#include "cache/format/lookup.h"
#include "cache/merge/detect_conflicts.h"

typedef struct {
    const Cache *base, *ours, *theirs;
    Edit *edit;
    RebasePreference preference;
    SaveConflicts *conflicts;
} Rebase;

// Returns whether an entry is left at the address.
static bool rebase_value(Rebase *rebase, CacheAddress address, const CacheEntry *original,
                         const CacheEntry *mine)
{
    SideEntry sides[] = {{rebase->ours, mine},
                         {rebase->theirs, cache_find(rebase->theirs, address)}};
    EntryMerge merging = {sides, COUNT_OF(sides), &(SideEntry){rebase->base, original},
                          .pick = rebase->preference == PREFER_OURS ? 0 : 1};
    MergeRow row = {address};
    merge_entry(&merging, &row);
    SCOPED char *value = row.value;
    if (row.state != ROW_CLEAN) {
        SCOPED char *base = cache_value_at(rebase->base, address);
        conflicts_add(rebase->conflicts, address, base, false);
    }
    edit_set(rebase->edit, address, value);
    return value != NULL;
}

static size_t count_duplicates(const CacheEntry *entry)
{
    size_t count = 0;
    while (entry && (entry = entry->next_duplicate))
        count++;
    return count;
}

// Where we removed duplicates, theirs go too, except those that match the ones we kept.
static void rebase_duplicates(Rebase *rebase, const CacheEntry *original, const CacheEntry *mine)
{
    if (count_duplicates(mine) >= count_duplicates(original))
        return;
    const CacheEntry *entry = cache_find(rebase->theirs, cache_address(mine));
    const CacheEntry *kept = mine->next_duplicate;
    while (entry && (entry = entry->next_duplicate)) {
        if (cache_same_value(rebase->ours, kept, rebase->theirs, entry))
            kept = kept->next_duplicate;
        else
            edit_remove(rebase->edit, entry);
    }
}

static void rebase_entries(Rebase *rebase)
{
    for (size_t i = 0, cursor = 0; i < cache_count(rebase->ours); i++) {
        const CacheEntry *mine = cache_entry(rebase->ours, i);
        if (mine->shadowed_by)
            continue;
        const CacheEntry *original = cache_find_next(rebase->base, mine, &cursor);
        if (cache_same_value(rebase->base, original, rebase->ours, mine) ||
            rebase_value(rebase, cache_address(mine), original, mine))
            rebase_duplicates(rebase, original, mine);
    }
    for (size_t i = 0, cursor = 0; i < cache_count(rebase->base); i++) {
        const CacheEntry *original = cache_entry(rebase->base, i);
        if (!original->shadowed_by && !cache_find_next(rebase->ours, original, &cursor))
            rebase_value(rebase, cache_address(original), original, NULL);
    }
}

static Cache *follow_conversion(const Rebase *rebase, Cache *rebased)
{
    CacheFormat format = cache_format(rebase->ours);
    // Without sections, a cache has no format to convert from.
    if (format == cache_format(rebase->base) || format == FORMAT_MIXED ||
        !cache_count(rebase->ours) || cache_section_count(rebase->base) == 1)
        return rebased;
    Cache *converted = format == FORMAT_VERSIONED ? convert_to_versioned(rebased)
                                                  : convert_hashes_to_flat(rebased);
    cache_release(rebased);
    return converted;
}

Cache *rebase_changes(const Cache *base, const Cache *ours, const Cache *theirs,
                      RebasePreference preference, SaveConflicts *conflicts)
{
    if (cache_same_text(base, ours))
        return cache_retain(theirs);
    if (cache_same_text(base, theirs))
        return cache_retain(ours);
    Rebase rebase = {base, ours, theirs, edit_begin(theirs), preference, conflicts};
    if (cache_format(theirs) != FORMAT_VERSIONED)
        edit_keep_flat(rebase.edit, lookup_flat_names(ours));
    rebase_entries(&rebase);
    return follow_conversion(&rebase, edit_finish(rebase.edit));
}

Cache *rebase_tidying(const Cache *base, const Cache *ours, const Cache *theirs)
{
    Rebase rebase = {base, ours, theirs, edit_begin(theirs)};
    cache_each (original, base) {
        const CacheEntry *mine = original->next_duplicate && !original->shadowed_by
                                     ? cache_find(ours, cache_address(original))
                                     : NULL;
        if (mine)
            rebase_duplicates(&rebase, original, mine);
    }
    return follow_conversion(&rebase, edit_finish(rebase.edit));
}
