#include "cache/edit/bulk_edit.h"

#include "cache/edit/edit.h"
#include "cache/format/collisions.h"
#include "cache/format/lookup.h"
#include "layer/identity.h"

#include <fnmatch.h>
#include <string.h>

Cache *bulk_dedupe(const Cache *cache, size_t *removed)
{
    Edit *edit = edit_begin(cache);
    edit_keep_flat(edit, lookup_flat_names(cache));
    cache_each (entry, cache)
        if (entry->shadowed_by && !lookup_cldnn_reads(cache, entry))
            edit_remove(edit, entry);
    *removed = edit_count(edit);
    return edit_finish(edit);
}

Cache *bulk_prune(const Cache *cache, const CacheEntries *entries, const char *sections,
                  PruneReport *report)
{
    *report = (PruneReport){0};
    Edit *edit = edit_begin(cache);
    if (!sections)
        edit_keep_flat(edit, lookup_flat_names(cache));
    // An emptied section still keeps clDNN from section 24, and this is how to be rid of it.
    for (size_t i = 1; sections && i < cache_section_count(cache); i++) {
        const CacheSection *section = cache_section(cache, i);
        if (section->is_object && !section->members && strcmp(section->version, "flat") == 0 &&
            fnmatch(sections, section->units, 0) == 0) {
            edit_remove_section(edit, section);
            strings_add(&report->sections, section->units);
        }
    }
    vector_each (entry, entries)
        edit_remove(edit, *entry);
    Cache *pruned = edit_finish(edit);
    vector_each (entry, entries)
        report->uncovered += !(*entry)->shadowed_by && (*entry)->next_duplicate &&
                             cache_find(pruned, cache_address(*entry));
    return pruned;
}

// Whether a copy of the entry, a key, would hide a hash of that section that says something else.
static bool would_hide_a_hash(const Cache *cache, const CacheEntry *entry, const char *to)
{
    Layer layer;
    if (!entry->section->kind ||
        !identity_parse_key(entry->section->kind, entry->key, &layer, IGNORE_ERROR))
        return false;
    SCOPED HiddenEntries hidden = collision_hidden_by_key(cache, to, &layer);
    vector_each (other, &hidden)
        if (strcmp(other->entry->section->units, to) == 0 &&
            !cache_same_value(cache, entry, cache, other->entry))
            return true;
    return false;
}

// A move of everything takes the section along, and a copy of a flat section is flat.
static Strings flat_after_copy(const Cache *cache, const SectionCopy *copy)
{
    SCOPED_STRINGS Strings flat = lookup_flat_names(cache);
    Strings kept = {0};
    vector_each (name, &flat)
        if (strcmp(*name, copy->from) != 0 || !copy->whole_section)
            strings_add(&kept, *name);
    if (strings_contain(&flat, copy->from))
        strings_add(&kept, copy->to);
    return kept;
}

Cache *bulk_copy(const Cache *cache, const CacheEntries *entries, SectionCopy *copy)
{
    Edit *edit = edit_begin(cache);
    edit_keep_flat(edit, flat_after_copy(cache, copy));
    vector_each (item, entries) {
        const CacheEntry *entry = *item;
        if (entry->shadowed_by || strcmp(entry->section->units, copy->from) != 0)
            continue;
        copy->found++;
        CacheAddress address = {copy->to, entry->section->kind, entry->key};
        const CacheEntry *there = cache_find(cache, address);
        bool same = cache_same_value(cache, entry, cache, there);
        if (!copy->overwrites && (there ? !same : would_hide_a_hash(cache, entry, copy->to))) {
            copy->kept++;
            continue;
        }
        edit_copy(edit, address, cache, entry);
        if (copy->moves)
            edit_set(edit, cache_address(entry), NULL);
        copy->copied += copy->moves || !same;
    }
    return edit_finish(edit);
}
