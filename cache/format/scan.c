// Walks the few levels of objects in a cache's text and notes where each member lies. Nearly every
// string and entry is plain enough to read on the spot; cJSON reads the rest.
#include "cache/format/index.h"

#include "base/json.h"
#include "cache/format/member_name.h"

#include <string.h>

enum { MOST_PLAIN_DIGITS = 15 };

typedef struct {
    Cache *cache;
    const char *text, *at, *end;
    char *free_strings;
} Scanner;

static uint32_t offset_of(const Scanner *scanner)
{
    return (uint32_t)(scanner->at - scanner->text);
}

static void skip_spaces(Scanner *scanner)
{
    const char *at = scanner->at;
    while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')
        at++;
    scanner->at = at;
}

static bool take(Scanner *scanner, char wanted)
{
    skip_spaces(scanner);
    if (*scanner->at != wanted)
        return false;
    scanner->at++;
    return true;
}

// No string is longer than its place in the text, so the room never runs out.
static const char *keep_string(Scanner *scanner, const char *bytes, size_t length)
{
    char *copy = memcpy(scanner->free_strings, bytes, length);
    copy[length] = '\0';
    scanner->free_strings += length + 1;
    return copy;
}

static cJSON *parse_value(Scanner *scanner)
{
    size_t length = (size_t)(scanner->end - scanner->at);
    if (!length || !strchr("\"[{-0123456789tfn", *scanner->at))
        return NULL;
    const char *start = scanner->at;
    cJSON *value = cJSON_ParseWithLengthOpts(start, length + 1, &scanner->at, false);
    // cJSON takes a NUL for white space.
    const char *nul = memchr(start, '\0', (size_t)(scanner->at - start));
    if (!nul)
        return value;
    scanner->at = nul;
    cJSON_Delete(value);
    return NULL;
}

// The length of the string that starts here, if it has no escapes; else -1.
static ptrdiff_t plain_length(const char *inside)
{
    size_t length = strcspn(inside, "\"\\");
    return inside[length] == '"' ? (ptrdiff_t)length : -1;
}

static const char *scan_name(Scanner *scanner)
{
    if (*scanner->at != '"')
        return NULL;
    const char *inside = scanner->at + 1;
    ptrdiff_t length = plain_length(inside);
    if (length >= 0) {
        scanner->at = inside + length + 1;
        return keep_string(scanner, inside, (size_t)length);
    }
    SCOPED_JSON cJSON *string = parse_value(scanner);
    if (!string)
        return NULL;
    SCOPED char *held =
        member_name_from_json(inside, (size_t)(scanner->at - 1 - inside), string->valuestring);
    return keep_string(scanner, held, strlen(held));
}

// Reads ["name", 12], or returns false having read nothing.
static bool scan_plain_entry(Scanner *scanner, CacheEntry *entry)
{
    Scanner ahead = *scanner;
    if (!take(&ahead, '[') || !take(&ahead, '"'))
        return false;
    const char *kernel = ahead.at;
    ptrdiff_t length = plain_length(kernel);
    ahead.at += length + 1;
    if (length < 0 || !take(&ahead, ','))
        return false;
    skip_spaces(&ahead);
    int64_t index = 0;
    int digits = 0;
    for (; *ahead.at >= '0' && *ahead.at <= '9' && digits < MOST_PLAIN_DIGITS; digits++)
        index = index * 10 + (*ahead.at++ - '0');
    if (!digits || !take(&ahead, ']'))
        return false;
    scanner->at = ahead.at;
    entry->kernel = keep_string(scanner, kernel, (size_t)length);
    entry->index = index;
    return true;
}

static bool scan_any_entry(Scanner *scanner, CacheEntry *entry)
{
    SCOPED_JSON cJSON *value = parse_value(scanner);
    if (!value)
        return false;
    const cJSON *kernel = cJSON_IsArray(value) ? value->child : NULL;
    if (cJSON_IsString(kernel) && json_is_integer(kernel->next)) {
        entry->kernel = keep_string(scanner, kernel->valuestring, strlen(kernel->valuestring));
        entry->index = (int64_t)kernel->next->valuedouble;
        entry->extended = kernel->next->next != NULL;
    }
    return true;
}

static Span *scan_entry(Scanner *scanner, const CacheSection *section, const char *key, Span span)
{
    CacheEntry entry = {.section = section, .key = key, .span = span};
    if (!scan_plain_entry(scanner, &entry) && !scan_any_entry(scanner, &entry))
        return NULL;
    vector_push(&scanner->cache->entries, entry);
    return &vector_last(&scanner->cache->entries)->span;
}

bool section_holds_entries(const CacheSection *section)
{
    return section->units && (section->kind || strcmp(section->version, "version_2") != 0);
}

static CacheSection *add_section(Cache *cache, const CacheSection *parent, const char *name)
{
    CacheSection *section = xcalloc(1, sizeof *section);
    section->parent = parent;
    section->name = name;
    section->number = cache->sections.count;
    vector_push(&cache->sections, section);
    if (!parent)
        return section;
    if (parent->version) {
        section->version = parent->version;
        section->units = parent->units ? parent->units : name;
        section->kind = parent->units ? name : NULL;
    } else if (strcmp(name, "version_1") == 0 || strcmp(name, "version_2") == 0) {
        section->version = name;
    } else {
        section->version = "flat";
        section->units = name;
    }
    return section;
}

static bool scan_object(Scanner *scanner, CacheSection *section);

static Span *scan_section(Scanner *scanner, const CacheSection *parent, const char *name, Span span)
{
    CacheSection *section = add_section(scanner->cache, parent, name);
    section->span = span;
    if (*scanner->at == '{')
        return scan_object(scanner, section) ? &section->span : NULL;
    SCOPED_JSON cJSON *stray = parse_value(scanner);
    return stray ? &section->span : NULL;
}

static Span *scan_member(Scanner *scanner, CacheSection *section, bool is_entry)
{
    skip_spaces(scanner);
    Span start = {.start = offset_of(scanner)};
    const char *name = scan_name(scanner);
    if (!name || !take(scanner, ':'))
        return NULL;
    skip_spaces(scanner);
    start.value = offset_of(scanner);
    Span *span = is_entry ? scan_entry(scanner, section, name, start)
                          : scan_section(scanner, section, name, start);
    if (!span)
        return NULL;
    span->end = offset_of(scanner);
    if (take(scanner, ','))
        span->comma = offset_of(scanner) - 1;
    section->members++;
    section->last_member = *span;
    return span;
}

static bool scan_object(Scanner *scanner, CacheSection *section)
{
    bool holds_entries = section_holds_entries(section);
    section->is_object = true;
    scanner->at++;
    skip_spaces(scanner);
    for (bool more = *scanner->at != '}'; more;) {
        const Span *span = scan_member(scanner, section, holds_entries);
        if (!span)
            return false;
        more = span->comma != 0;
    }
    return take(scanner, '}');
}

bool scan_text(Cache *cache, size_t *fault)
{
    const char *text = cache->text.data;
    cache->strings = xmalloc(cache->text.length + 1);
    Scanner scanner = {cache, text, text_skip_bom(text), text + cache->text.length, cache->strings};
    CacheSection *root = add_section(cache, NULL, "");
    skip_spaces(&scanner);
    root->span.start = root->span.value = offset_of(&scanner);
    bool ok = *scanner.at != '{' || scan_object(&scanner, root);
    if (ok) {
        root->span.end = offset_of(&scanner);
        skip_spaces(&scanner);
    }
    *fault = offset_of(&scanner);
    return ok && scanner.at == scanner.end;
}
