#include "cache/edit/rebase.h"

#include "cache/edit/convert.h"
#include "cache/edit/edit.h"
#include "cache/format/lookup.h"
#include "cache/merge/merge_entry.h"

typedef struct {
    const Cache *base, *ours, *theirs;
    Edit *edit;
    Precedence precedence;
    Conflicts *conflicts;
} Fold;

// Returns whether an entry is left at the address.
static bool fold_value(Fold *fold, CacheAddress address, const CacheEntry *original,
                       const CacheEntry *mine)
{
    Holding sides[] = {{fold->ours, mine}, {fold->theirs, cache_find(fold->theirs, address)}};
    Dispute dispute = {sides, COUNT_OF(sides), &(Holding){fold->base, original},
                       .pick = fold->precedence == OURS_STANDS ? 0 : 1};
    MergeRow row = {address};
    merge_entry(&dispute, &row);
    if (row.state != ROW_CLEAN) {
        char *base = cache_value_at(fold->base, address);
        conflicts_add(fold->conflicts, address, base, false);
        free(base);
    }
    edit_set(fold->edit, address, row.value);
    bool kept = row.value != NULL;
    free(row.value);
    return kept;
}

static size_t count_duplicates(const CacheEntry *entry)
{
    size_t count = 0;
    while (entry && (entry = entry->next_duplicate))
        count++;
    return count;
}

// Where we removed duplicates, theirs go too, except those that match the ones we kept.
static void fold_duplicates(Fold *fold, const CacheEntry *original, const CacheEntry *mine)
{
    if (count_duplicates(mine) >= count_duplicates(original))
        return;
    const CacheEntry *entry = cache_find(fold->theirs, cache_address(mine));
    const CacheEntry *kept = mine->next_duplicate;
    while (entry && (entry = entry->next_duplicate)) {
        if (cache_same_value(fold->ours, kept, fold->theirs, entry))
            kept = kept->next_duplicate;
        else
            edit_remove(fold->edit, entry);
    }
}

static void fold_entries(Fold *fold)
{
    for (size_t i = 0, cursor = 0; i < cache_count(fold->ours); i++) {
        const CacheEntry *mine = cache_entry(fold->ours, i);
        if (mine->shadowed_by)
            continue;
        const CacheEntry *original = cache_find_next(fold->base, mine, &cursor);
        if (cache_same_value(fold->base, original, fold->ours, mine) ||
            fold_value(fold, cache_address(mine), original, mine))
            fold_duplicates(fold, original, mine);
    }
    for (size_t i = 0, cursor = 0; i < cache_count(fold->base); i++) {
        const CacheEntry *original = cache_entry(fold->base, i);
        if (!original->shadowed_by && !cache_find_next(fold->ours, original, &cursor))
            fold_value(fold, cache_address(original), original, NULL);
    }
}

static Cache *follow_conversion(const Fold *fold, Cache *folded)
{
    CacheFormat format = cache_format(fold->ours);
    // Without sections, a cache has no format to convert from.
    if (format == cache_format(fold->base) || format == FORMAT_MIXED || !cache_count(fold->ours) ||
        cache_section_count(fold->base) == 1)
        return folded;
    Cache *converted =
        format == FORMAT_VERSIONED ? convert_to_versioned(folded) : convert_hashes_to_flat(folded);
    cache_release(folded);
    return converted;
}

Cache *rebase_changes(const Cache *base, const Cache *ours, const Cache *theirs,
                      Precedence precedence, Conflicts *conflicts)
{
    if (cache_same_text(base, ours))
        return cache_retain(theirs);
    if (cache_same_text(base, theirs))
        return cache_retain(ours);
    Fold fold = {base, ours, theirs, edit_begin(theirs), precedence, conflicts};
    if (cache_format(theirs) != FORMAT_VERSIONED)
        edit_keep_flat(fold.edit, lookup_flat_names(ours));
    fold_entries(&fold);
    return follow_conversion(&fold, edit_finish(fold.edit));
}

Cache *rebase_tidying(const Cache *base, const Cache *ours, const Cache *theirs)
{
    Fold fold = {base, ours, theirs, edit_begin(theirs)};
    for (size_t i = 0; i < cache_count(base); i++) {
        const CacheEntry *original = cache_entry(base, i);
        const CacheEntry *mine = original->next_duplicate && !original->shadowed_by
                                     ? cache_find(ours, cache_address(original))
                                     : NULL;
        if (mine)
            fold_duplicates(&fold, original, mine);
    }
    return follow_conversion(&fold, edit_finish(fold.edit));
}
