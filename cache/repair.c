#include "cache/repair.h"

#include "cache/edit.h"

static Cache *without_mark(const Cache *cache, Repair *repair)
{
    const char *text = cache_text(cache)->data;
    repair->had_mark = cache_has_mark(cache);
    Text rest = {0};
    size_t skipped = (size_t)(text_skip_bom(text) - text);
    text_append_bytes(&rest, text + skipped, cache_text(cache)->length - skipped);
    return cache_from_edited_text(&rest);
}

// Where the first section has the key too, its entry was the one in effect, and stays.
static Cache *with_sections_joined(const Cache *cache, Repair *repair)
{
    Edit *edit = edit_begin(cache);
    for (size_t i = 0; i < cache_count(cache); i++)
        if (cache_entry(cache, i)->section->repeated)
            edit_remove(edit, cache_entry(cache, i));
    Cache *cleared = edit_finish(edit);
    edit = edit_begin(cleared);
    for (size_t i = 0; i < cache_count(cache); i++) {
        const CacheEntry *entry = cache_entry(cache, i);
        if (entry->section->repeated && !entry->shadowed_by)
            edit_copy(edit, cache_address(entry), cache, entry);
    }
    repair->rejoined = edit_count(edit);
    Cache *joined = edit_finish(edit);
    cache_release(cleared);
    return joined;
}

Cache *repair_text(Text *text, const char *origin, Repair *repair, Error *error)
{
    Cache *salvaged = cache_salvage(text, origin, &repair->lost_bytes, &repair->fault, error);
    if (!salvaged)
        return NULL;
    Cache *unmarked = without_mark(salvaged, repair);
    Cache *repaired = with_sections_joined(unmarked, repair);
    cache_release(salvaged);
    cache_release(unmarked);
    return repaired;
}
