#include "cache/edit/edit.h"

#include "base/map.h"
#include "cache/format/lookup.h"
#include "cache/format/whitespace.h"

#include <string.h>

// A member to add: an entry, or a section that isn't there yet.
typedef struct Addition {
    char *name;
    char *value; // NULL for a section
    VECTOR(struct Addition *) members;
} Addition;

typedef struct {
    Addition added; // only its members count
    size_t removed;
} SectionChange;

typedef enum { SPLICE_APPEND, SPLICE_REMOVE, SPLICE_REPLACE } SpliceKind;

typedef struct {
    SpliceKind kind;
    size_t start, end;
    bool was_last; // of a removed member: the comma before it has to go
    char *text;
} Splice;

typedef struct {
    char *units, *kind, *key;
    cJSON *value;
} StagedValue;

struct Edit {
    const Cache *cache;
    Whitespace style;
    SectionChange *sections; // by their number
    VECTOR(Splice) splices;
    size_t count;
    VECTOR(StagedValue) staged;
    Map staged_positions;
    Strings flat; // see edit_keep_flat
    // The section that the last new entry went to, since the next nearly always goes there too.
    char *last_units, *last_kind;
    Addition *last_section;
};

Edit *edit_begin(const Cache *cache)
{
    Edit *edit = xcalloc(1, sizeof *edit);
    edit->cache = cache;
    edit->style = whitespace_of(cache);
    edit->sections = xcalloc(cache_section_count(cache), sizeof *edit->sections);
    return edit;
}

void edit_keep_flat(Edit *edit, Strings names)
{
    strings_free(&edit->flat);
    edit->flat = names;
}

size_t edit_count(const Edit *edit)
{
    return edit->count;
}

void edit_replace(Edit *edit, const CacheEntry *entry, const char *value)
{
    SCOPED char *old = cache_value(edit->cache, entry);
    if (strcmp(old, value) != 0) {
        Whitespace style = edit->style;
        whitespace_follow(&style, edit->cache, entry);
        Text text = {0};
        whitespace_append_value(&style, value, &text);
        vector_push(&edit->splices, (Splice){SPLICE_REPLACE, entry->span.value, entry->span.end,
                                             .text = text_take(&text)});
        edit->count++;
    }
}

static void remove_member(Edit *edit, const CacheSection *parent, const Span *member)
{
    size_t start = member->start - whitespace_lead(edit->cache, member).length;
    size_t end = member->comma ? member->comma + 1 : member->end;
    vector_push(&edit->splices, (Splice){SPLICE_REMOVE, start, end, .was_last = !member->comma});
    edit->sections[parent->number].removed++;
}

void edit_remove(Edit *edit, const CacheEntry *entry)
{
    remove_member(edit, entry->section, &entry->span);
    edit->count++;
}

void edit_remove_section(Edit *edit, const CacheSection *section)
{
    remove_member(edit, section->parent, &section->span);
}

static Addition *add_member(Addition *parent, const char *name, const char *value)
{
    Addition *member = xcalloc(1, sizeof *member);
    member->name = xstrdup(name);
    member->value = xstrdup(value);
    vector_push(&parent->members, member);
    return member;
}

static Addition *added_section(Addition *parent, const char *name)
{
    vector_each (member, &parent->members)
        if (strcmp((*member)->name, name) == 0)
            return *member;
    return add_member(parent, name, NULL);
}

static const CacheSection *child_named(const Cache *cache, const CacheSection *parent,
                                       const char *name)
{
    for (size_t i = parent->number; i < cache_section_count(cache); i++) {
        const CacheSection *section = cache_section(cache, i);
        if (section->parent == parent && section->is_object && strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

// Where a new entry at the address goes. A hash keeps a flat file flat.
static Addition *section_for(Edit *edit, CacheAddress address)
{
    const CacheSection *section = cache_find_section(edit->cache, address);
    if (section)
        return &edit->sections[section->number].added;
    const char *path[] = {address.kind ? "version_2" : "version_1", address.units, address.kind,
                          NULL};
    bool is_flat = !address.kind && !text_starts_with(address.units, "version_") &&
                   (edit->flat.count ? strings_contain(&edit->flat, address.units)
                                     : cache_format(edit->cache) == FORMAT_FLAT);
    const char **name = path + is_flat;
    section = cache_section(edit->cache, 0);
    for (const CacheSection *child; *name && (child = child_named(edit->cache, section, *name));
         name++)
        section = child;
    Addition *added = &edit->sections[section->number].added;
    for (; *name; name++)
        added = added_section(added, *name);
    return added;
}

static void add_entry(Edit *edit, CacheAddress address, const char *value)
{
    if (!text_equal(address.units, edit->last_units) ||
        !text_equal(address.kind, edit->last_kind)) {
        free(edit->last_units);
        free(edit->last_kind);
        edit->last_units = xstrdup(address.units);
        edit->last_kind = xstrdup(address.kind);
        edit->last_section = section_for(edit, address);
    }
    add_member(edit->last_section, address.key, value);
    edit->count++;
}

void edit_set(Edit *edit, CacheAddress address, const char *value)
{
    const CacheEntry *entry = cache_find(edit->cache, address);
    if (!value)
        for (; entry; entry = entry->next_duplicate)
            edit_remove(edit, entry);
    else if (entry)
        edit_replace(edit, entry, value);
    else
        add_entry(edit, address, value);
}

void edit_copy(Edit *edit, CacheAddress address, const Cache *source, const CacheEntry *entry)
{
    SCOPED char *value = entry ? cache_value(source, entry) : NULL;
    edit_set(edit, address, value);
}

cJSON **edit_staged_value(Edit *edit, CacheAddress address)
{
    SCOPED char *name = cache_address_name(address);
    size_t position = edit->staged.count;
    if (map_add(&edit->staged_positions, name, &position))
        vector_push(&edit->staged, (StagedValue){xstrdup(address.units), xstrdup(address.kind),
                                                 xstrdup(address.key)});
    return &edit->staged.items[position].value;
}

static void set_staged_values(Edit *edit)
{
    vector_each (staged, &edit->staged) {
        SCOPED char *value = json_finish(staged->value);
        edit_set(edit, (CacheAddress){staged->units, staged->kind, staged->key}, value);
        free(staged->units);
        free(staged->kind);
        free(staged->key);
    }
    vector_free(&edit->staged);
    map_free(&edit->staged_positions);
}

// `lead` goes before each member; without one, they are indented for `depth`.
static void append_members(const Addition *parent, const Whitespace *style, const TextSlice *lead,
                           size_t depth, Text *text)
{
    vector_each (item, &parent->members) {
        const Addition *member = *item;
        if (item != parent->members.items)
            text_append(text, ",");
        if (lead)
            text_append_slice(text, *lead);
        else
            whitespace_break_line(style, depth, text);
        whitespace_append_name(style, member->name, text);
        if (member->value) {
            whitespace_append_value(style, member->value, text);
            continue;
        }
        text_append(text, "{");
        append_members(member, style, NULL, depth + 1, text);
        whitespace_break_line(style, depth, text);
        text_append(text, "}");
    }
}

static const CacheEntry *last_entry_of(const Cache *cache, const CacheSection *section)
{
    size_t low = 0, high = cache_count(cache) - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cache_entry(cache, middle)->span.start < section->last_member.start)
            low = middle + 1;
        else
            high = middle;
    }
    return cache_entry(cache, low);
}

static void append_to_section(Edit *edit, const CacheSection *section, const Addition *added)
{
    size_t depth = 0;
    for (const CacheSection *above = section; above; above = above->parent)
        depth++;
    Whitespace style = edit->style;
    Text text = {0};
    Splice splice = {SPLICE_APPEND, section->last_member.end, section->last_member.end};
    if (section->members) {
        if (section_holds_entries(section))
            whitespace_follow(&style, edit->cache, last_entry_of(edit->cache, section));
        TextSlice lead = whitespace_lead(edit->cache, &section->last_member);
        append_members(added, &style, &lead, depth, &text);
    } else if (section->is_object) {
        splice = (Splice){SPLICE_REPLACE, section->span.value + 1, section->span.end - 1};
        append_members(added, &style, NULL, depth, &text);
        whitespace_break_line(&style, depth - 1, &text);
    } else {
        // The root of an empty file.
        splice = (Splice){SPLICE_REPLACE, section->span.value, section->span.end};
        text_append(&text, "{");
        append_members(added, &style, NULL, depth, &text);
        text_append(&text, "\n}\n");
    }
    splice.text = text_take(&text);
    vector_push(&edit->splices, splice);
}

// Without its section, clDNN would give all of a device's layers the entries of section 24.
static bool must_stay(const Edit *edit, const CacheSection *section)
{
    return strings_contain(&edit->flat, section->units) &&
           lookup_flat_section(edit->cache, section->units) == section &&
           strcmp(section->units, FALLBACK_SECTION) != 0 &&
           lookup_flat_section(edit->cache, FALLBACK_SECTION);
}

// A section goes with its last entry. The root keeps one member, though, so that the file keeps its
// format.
static void settle_section(Edit *edit, const CacheSection *section)
{
    const SectionChange *change = &edit->sections[section->number];
    const CacheSection *parent = section->parent;
    if (change->added.members.count)
        append_to_section(edit, section, &change->added);
    else if (section->units && change->removed && change->removed == section->members &&
             !must_stay(edit, section) &&
             (parent->parent || edit->sections[0].added.members.count ||
              edit->sections[0].removed + 1 < parent->members))
        remove_member(edit, parent, &section->span);
}

static int compare_splices(const void *a, const void *b)
{
    const Splice *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (int)left->kind - (int)right->kind;
}

static char *last_token(const Text *text)
{
    char *last = text->data + text->length - 1;
    while (strchr(" \t\r\n", *last))
        last--;
    return last;
}

static void apply_splice(const Splice *splice, Text *text)
{
    if (splice->was_last && *last_token(text) == ',') {
        char *comma = last_token(text);
        memmove(comma, comma + 1, (size_t)(text->data + text->length-- - comma));
    }
    if (splice->kind == SPLICE_APPEND && *last_token(text) != '{')
        text_append(text, ",");
    if (splice->text)
        text_append(text, splice->text);
}

static Cache *apply_splices(Edit *edit)
{
    vector_sort(&edit->splices, compare_splices);
    const Text *old = cache_text(edit->cache);
    Text text = {0};
    size_t copied = 0;
    vector_each (splice, &edit->splices) {
        // Those inside a removed section have nothing left to do.
        if (splice->start < copied)
            continue;
        text_append_bytes(&text, old->data + copied, splice->start - copied);
        apply_splice(splice, &text);
        copied = splice->end;
    }
    text_append_bytes(&text, old->data + copied, old->length - copied);
    return cache_from_edited_text(&text);
}

static void free_members(Addition *parent)
{
    vector_each (member, &parent->members) {
        free_members(*member);
        free((*member)->name);
        free((*member)->value);
        free(*member);
    }
    vector_free(&parent->members);
}

Cache *edit_finish(Edit *edit)
{
    set_staged_values(edit);
    // Inner sections first, since removing one may empty its parent.
    for (size_t i = cache_section_count(edit->cache); i--;)
        settle_section(edit, cache_section(edit->cache, i));
    for (size_t i = 0; i < cache_section_count(edit->cache); i++)
        free_members(&edit->sections[i].added);
    Cache *edited = edit->splices.count ? apply_splices(edit) : cache_retain(edit->cache);
    vector_each (splice, &edit->splices)
        free(splice->text);
    vector_free(&edit->splices);
    strings_free(&edit->flat);
    free(edit->sections);
    free(edit->last_units);
    free(edit->last_kind);
    free(edit);
    return edited;
}
