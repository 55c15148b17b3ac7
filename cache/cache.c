#include "cache/format/index.h"

#include "base/json.h"
#include "cache/format/whitespace.h"

#include <string.h>

static const char *const format_names[] = {"flat", "versioned", "mixed"};
const Names cache_format_names = NAMES("format", format_names);

static Cache *cache_of_text(Text *text)
{
    Cache *cache = xcalloc(1, sizeof *cache);
    atomic_init(&cache->references, 1);
    text_append(text, "");
    cache->text = *text;
    *text = (Text){0};
    return cache;
}

static bool is_flat_section(const CacheSection *section)
{
    return section->parent && section->is_object && strcmp(section->version, "flat") == 0;
}

static bool is_version(const CacheSection *section)
{
    return section->parent && section->is_object && !section->units;
}

// Other JSON has neither versions, nor numbered sections, nor anything like an entry.
static bool looks_like_a_cache(const Cache *cache)
{
    vector_each (section, &cache->sections)
        if (is_version(*section) ||
            (is_flat_section(*section) && cache_parse_number((*section)->name, NULL)))
            return true;
    vector_each (entry, &cache->entries)
        if (entry->kernel)
            return true;
    return cache->sections.count == 1;
}

static bool refuse_other_json(const char *origin, Error *error)
{
    return error_set(error, ERROR_INPUT,
                     "%s is valid JSON, but not a tuning cache: that is an object of compute-unit "
                     "sections, or of version_1 and version_2",
                     origin);
}

static bool explain_fault(const Cache *cache, size_t fault, const char *origin, Error *error)
{
    const char *text = text_skip_bom(cache->text.data);
    size_t skipped = (size_t)(text - cache->text.data), length = cache->text.length - skipped;
    bool is_text = strlen(text) == length;
    SCOPED_JSON cJSON *other = is_text && !cache->sections.items[0]->is_object
                                   ? cJSON_ParseWithOpts(text, NULL, true)
                                   : NULL;
    if (other)
        return refuse_other_json(origin, error);
    return json_syntax_error(text, length, fault - skipped, origin, error);
}

Cache *cache_parse(Text *text, const char *origin, Error *error)
{
    Cache *cache = cache_of_text(text);
    size_t fault = 0;
    bool ok = (scan_text(cache, &fault) || explain_fault(cache, fault, origin, error)) &&
              (looks_like_a_cache(cache) || refuse_other_json(origin, error));
    if (!ok) {
        cache_release(cache);
        return NULL;
    }
    index_build(cache);
    return cache;
}

Cache *cache_from_edited_text(Text *text)
{
    Cache *cache = cache_of_text(text);
    size_t fault = 0;
    // Better to stop than to let a faulty splice reach a file.
    if (!scan_text(cache, &fault))
        abort();
    index_build(cache);
    return cache;
}

Cache *cache_from_string(const char *string, const char *origin, Error *error)
{
    Text text = {0};
    text_append(&text, string);
    return cache_parse(&text, origin, error);
}

Cache *cache_retain(const Cache *cache)
{
    Cache *shared = (Cache *)cache;
    if (shared)
        shared->references++;
    return shared;
}

void cache_release(Cache *cache)
{
    if (!cache || --cache->references > 0)
        return;
    vector_each (section, &cache->sections)
        free(*section);
    vector_free(&cache->sections);
    vector_free(&cache->entries);
    free(cache->slots);
    free(cache->strings);
    text_free(&cache->text);
    free(cache);
}

const Text *cache_text(const Cache *cache)
{
    return &cache->text;
}

bool cache_has_text(const Cache *cache, const Text *text)
{
    return cache->text.length == text->length &&
           memcmp(cache->text.data, text_view(text), text->length) == 0;
}

bool cache_same_text(const Cache *a, const Cache *b)
{
    return a == b || cache_has_text(a, &b->text);
}

bool cache_has_bom(const Cache *cache)
{
    return text_skip_bom(cache->text.data) != cache->text.data;
}

CacheFormat cache_format(const Cache *cache)
{
    bool flat = false, versioned = false;
    vector_each (section, &cache->sections) {
        flat |= is_flat_section(*section);
        versioned |= is_version(*section);
    }
    return !flat ? FORMAT_VERSIONED : versioned ? FORMAT_MIXED : FORMAT_FLAT;
}

size_t cache_count(const Cache *cache)
{
    return cache->entries.count;
}

const CacheEntry *cache_entry(const Cache *cache, size_t position)
{
    return &cache->entries.items[position];
}

size_t cache_position(const Cache *cache, const CacheEntry *entry)
{
    return (size_t)(entry - cache->entries.items);
}

const CacheEntry *cache_next(const Cache *cache, const CacheEntry *entry)
{
    size_t next = entry ? cache_position(cache, entry) + 1 : 0;
    return next < cache->entries.count ? &cache->entries.items[next] : NULL;
}

size_t cache_section_count(const Cache *cache)
{
    return cache->sections.count;
}

const CacheSection *cache_section(const Cache *cache, size_t position)
{
    return cache->sections.items[position];
}

CacheAddress cache_address(const CacheEntry *entry)
{
    return (CacheAddress){entry->section->units, entry->section->kind, entry->key};
}

char *cache_address_name(CacheAddress address)
{
    return xasprintf("%zu %s%zu %s%s", strlen(address.units), address.units,
                     address.kind ? strlen(address.kind) + 1 : 0, address.kind ? address.kind : "",
                     address.key);
}

char *cache_value(const Cache *cache, const CacheEntry *entry)
{
    return whitespace_strip(cache->text.data + entry->span.value,
                            entry->span.end - entry->span.value);
}

char *cache_value_at(const Cache *cache, CacheAddress address)
{
    const CacheEntry *entry = cache_find(cache, address);
    return entry ? cache_value(cache, entry) : NULL;
}

bool cache_same_value(const Cache *a, const CacheEntry *in_a, const Cache *b,
                      const CacheEntry *in_b)
{
    if (!in_a || !in_b)
        return in_a == in_b;
    if (in_a->kernel && in_b->kernel && !in_a->extended && !in_b->extended)
        return in_a->index == in_b->index && strcmp(in_a->kernel, in_b->kernel) == 0;
    SCOPED char *value_a = cache_value(a, in_a), *value_b = cache_value(b, in_b);
    return strcmp(value_a, value_b) == 0;
}

bool cache_same_at(const Cache *a, const Cache *b, CacheAddress address)
{
    return cache_same_value(a, cache_find(a, address), b, cache_find(b, address));
}

const CacheEntry *cache_conflicting_duplicate(const CacheEntry *entry)
{
    const CacheEntry *later = entry->next_duplicate;
    while (later && later->index == entry->index &&
           strcmp(later->kernel ? later->kernel : "", entry->kernel ? entry->kernel : "") == 0)
        later = later->next_duplicate;
    return later;
}

bool cache_parse_number(const char *text, uint64_t *value)
{
    if (!*text || (text[0] == '0' && text[1]))
        return false;
    uint64_t number = 0;
    for (; *text; text++)
        if (*text < '0' || *text > '9' || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, (uint64_t)(*text - '0'), &number))
            return false;
    if (value)
        *value = number;
    return true;
}
