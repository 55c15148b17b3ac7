#include "cache/edit/convert.h"

#include "cache/edit/edit.h"
#include "cache/format/collisions.h"
#include "cache/format/lookup.h"
#include "cache/format/record.h"
#include "cache/format/whitespace.h"
#include "layer/identity.h"
#include "layer/spec.h"

#include <inttypes.h>
#include <string.h>

static bool has_version(const CacheSection *section, const char *version)
{
    return section->parent && strcmp(section->version, version) == 0;
}

static bool is_top(const CacheSection *section)
{
    return section->parent && !section->parent->parent;
}

static void start_member(const Whitespace *style, size_t depth, Text *text)
{
    if (text->data[text->length - 1] != '{')
        text_append(text, ",");
    whitespace_break_line(style, depth, text);
}

// Copies the section to `depth`, with each of its lines indented to match.
static void move_section(const Cache *cache, const Whitespace *style, const CacheSection *section,
                         size_t depth, Text *text)
{
    start_member(style, depth, text);
    TextSlice json = {cache_text(cache)->data + section->span.start,
                      section->span.end - section->span.start};
    whitespace_append_shifted(style, json, (int)depth - (is_top(section) ? 1 : 2), text);
}

// In the order of lookups, so that the same ones take effect: version_1's, the flat, the repeated.
static void move_hash_sections(const Cache *cache, const Whitespace *style, size_t depth,
                               Text *text)
{
    for (int turn = 0; turn < 3; turn++) {
        for (size_t i = 0; i < cache_section_count(cache); i++) {
            const CacheSection *section = cache_section(cache, i);
            if (section->units && !has_version(section, "version_2") &&
                turn == (section->repeated ? 2 : has_version(section, "flat")))
                move_section(cache, style, section, depth, text);
        }
    }
}

static Text open_root(const Cache *cache)
{
    Text text = {0};
    text_append_bytes(&text, cache_text(cache)->data, cache_section(cache, 0)->span.value + 1);
    return text;
}

static Cache *close_root(const Cache *cache, const Whitespace *style, Text *text)
{
    whitespace_break_line(style, 0, text);
    text_append(text, cache_text(cache)->data + cache_section(cache, 0)->span.end - 1);
    return cache_from_edited_text(text);
}

Cache *convert_to_versioned(const Cache *cache)
{
    if (cache_format(cache) == FORMAT_VERSIONED)
        return cache_retain(cache);
    Whitespace style = whitespace_of(cache);
    Text text = open_root(cache);
    for (size_t i = 0; i < cache_section_count(cache); i++) {
        const CacheSection *section = cache_section(cache, i);
        if (is_top(section) && has_version(section, "version_2"))
            move_section(cache, &style, section, 1, &text);
    }
    start_member(&style, 1, &text);
    whitespace_append_name(&style, "version_1", &text);
    text_append(&text, "{");
    move_hash_sections(cache, &style, 2, &text);
    whitespace_break_line(&style, 1, &text);
    text_append(&text, "}");
    return close_root(cache, &style, &text);
}

// At the top, a section with a version's name would be that version.
static bool can_be_flat(const CacheSection *section)
{
    return !section->kind && strcmp(section->units, "version_1") != 0 &&
           strcmp(section->units, "version_2") != 0;
}

Cache *convert_hashes_to_flat(const Cache *cache)
{
    bool can = cache_format(cache) != FORMAT_FLAT && cache_section_count(cache) > 1;
    cache_each (entry, cache)
        can = can && can_be_flat(entry->section);
    if (!can)
        return cache_retain(cache);
    Whitespace style = whitespace_of(cache);
    Text text = open_root(cache);
    move_hash_sections(cache, &style, 1, &text);
    return close_root(cache, &style, &text);
}

// A key comes before a hash in a lookup, so this value replaces one that is there.
static cJSON **value_for(Edit *edit, const char *units, const Layer *layer)
{
    SCOPED char *hash = xasprintf("%" PRIu64, identity_hash(layer));
    return edit_staged_value(edit, (CacheAddress){units, NULL, hash});
}

static bool rehash_records(Edit *edit, const char *units, const cJSON *value)
{
    bool any = false;
    const cJSON *records = value_leading_record(value) ? value_records(value) : NULL;
    json_each (item, records) {
        Layer layer;
        if (!record_is_well_formed(item) ||
            !spec_parse(json_string(item, "layer"), &layer, IGNORE_ERROR) ||
            !layer_is_concrete(&layer))
            continue;
        cJSON **moved = value_for(edit, units, &layer);
        if (!*moved)
            *moved = value_new("", 0);
        value_put_record(*moved, cJSON_Duplicate(item, true));
        any = true;
    }
    return any;
}

// Gives the layer's hash the value, unless that is another layer's hash too and says something
// else.
static bool assign_hash(Edit *edit, const Cache *cache, const CacheEntry *entry, const Layer *layer,
                        const cJSON *value)
{
    const char *units = entry->section->units;
    const CacheEntry *there = collision_find_hash(cache, units, layer);
    if (there && collision_other_owner(cache, there, layer, &(Layer){0}))
        return cache_same_value(cache, entry, cache, there);
    cJSON **moved = value_for(edit, units, layer);
    if (*moved)
        return value_equal(*moved, value);
    *moved = cJSON_Duplicate(value, true);
    return true;
}

// The hashes that the key hid would take effect without it, so they get its value too.
static bool rehash_key(Edit *edit, const Cache *cache, const CacheEntry *entry, const cJSON *value)
{
    Layer layer;
    if (!identity_parse_key(entry->section->kind, entry->key, &layer, IGNORE_ERROR))
        return false;
    bool carried = assign_hash(edit, cache, entry, &layer, value);
    for (size_t form = 1; layer_has_weights(&layer) && form < EPILOGUE_FORMS; form++) {
        key_variant_set_epilogue(&layer, form);
        if (collision_find_hash(cache, entry->section->units, &layer) ||
            collision_find_hash(cache, FALLBACK_SECTION, &layer))
            carried &= assign_hash(edit, cache, entry, &layer, value);
    }
    return carried;
}

static bool rehash_entry(Edit *edit, const Cache *cache, const CacheEntry *entry)
{
    if (!entry->kernel || entry->shadowed_by)
        return false;
    SCOPED_JSON cJSON *value = value_of(cache, entry);
    return rehash_records(edit, entry->section->units, value) ||
           rehash_key(edit, cache, entry, value);
}

Cache *convert_to_flat(const Cache *cache, Conversion *conversion)
{
    Edit *edit = edit_begin(cache);
    cache_each (entry, cache) {
        if (!entry->section->kind)
            continue;
        edit_remove(edit, entry);
        if (rehash_entry(edit, cache, entry))
            conversion->rehashed++;
        else
            vector_push(&conversion->dropped, entry);
    }
    SCOPED_CACHE Cache *hashes = edit_finish(edit);
    return convert_hashes_to_flat(hashes);
}
