#include "cache/repair/repair.h"

#include "base/json.h"
#include "cache/edit/edit.h"
#include "cache/format/lookup.h"

#include <string.h>

static Cache *without_bom(const Cache *cache)
{
    const char *text = cache_text(cache)->data;
    Text rest = {0};
    size_t skipped = (size_t)(text_skip_bom(text) - text);
    text_append_bytes(&rest, text + skipped, cache_text(cache)->length - skipped);
    return cache_from_edited_text(&rest);
}

// A flat section behind one of version_1 is lost on OpenVINO, but is the one that clDNN reads.
static bool is_unread(const Cache *cache, const CacheSection *section)
{
    return section->repeated && lookup_flat_section(cache, section->units) != section;
}

// Where the first section has the key too, its entry was the one in effect, and stays.
static Cache *with_sections_joined(const Cache *cache, Repair *repair)
{
    Edit *edit = edit_begin(cache);
    cache_each (entry, cache)
        if (is_unread(cache, entry->section))
            edit_remove(edit, entry);
    SCOPED_CACHE Cache *cleared = edit_finish(edit);
    edit = edit_begin(cleared);
    cache_each (entry, cache)
        if (is_unread(cache, entry->section) && !entry->shadowed_by)
            edit_copy(edit, cache_address(entry), cache, entry);
    repair->rejoined = edit_count(edit);
    return edit_finish(edit);
}

static Cache *read_or_salvage(const Text *text, const char *origin, Repair *repair, Error *error)
{
    Text copy = {0};
    text_append_bytes(&copy, text_view(text), text->length);
    Cache *cache = cache_parse(&copy, origin, &repair->fault);
    if (cache)
        return cache;
    repair->was_damaged = true;
    SCOPED Text salvaged = salvage_text(text, &repair->salvage);
    // Without an entry, only a cache that was cut off before its first is still one.
    const char *start = text_skip_bom(text_view(text));
    SCOPED_JSON cJSON *other =
        repair->salvage.entries ? NULL : cJSON_ParseWithOpts(start, NULL, true);
    if (repair->salvage.entries || (!other && start[strspn(start, " \t\r\n")] == '{'))
        return cache_parse(&salvaged, origin, error);
    *error = repair->fault;
    return NULL;
}

Cache *repair_text(Text *text, const char *origin, Repair *repair, Error *error)
{
    repair->had_bom = text_skip_bom(text_view(text)) != text_view(text);
    SCOPED_CACHE Cache *salvaged = read_or_salvage(text, origin, repair, error);
    text_free(text);
    if (!salvaged)
        return NULL;
    SCOPED_CACHE Cache *unmarked = without_bom(salvaged);
    return with_sections_joined(unmarked, repair);
}

void repair_free(Repair *repair)
{
    vector_free(&repair->salvage.lines);
}
