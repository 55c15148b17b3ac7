#include "cache/format/whitespace.h"

#include "cache/format/member_name.h"

#include <string.h>

#define LITERAL(text) ((TextSlice){text, sizeof(text) - 1})

static bool is_space(char byte)
{
    return byte && (unsigned char)byte <= ' ';
}

static TextSlice spaces_from(const char *start)
{
    size_t length = 0;
    while (is_space(start[length]))
        length++;
    return (TextSlice){start, length};
}

// Something other than white space must come before.
static TextSlice spaces_before(const char *end)
{
    const char *start = end;
    while (is_space(start[-1]))
        start--;
    return (TextSlice){start, (size_t)(end - start)};
}

// Past the string that starts here, or else past one byte.
static const char *skip_token(const char *at)
{
    if (*at++ != '"')
        return at;
    for (; *at != '"'; at++)
        at += *at == '\\';
    return at + 1;
}

void text_append_slice(Text *text, TextSlice slice)
{
    text_append_bytes(text, slice.start, slice.length);
}

TextSlice whitespace_lead(const Cache *cache, const Span *member)
{
    const char *end = cache_text(cache)->data + member->start;
    TextSlice lead = spaces_before(end);
    const char *newline = memrchr(lead.start, '\n', lead.length);
    if (!newline)
        return lead;
    newline -= newline[-1] == '\r';
    return (TextSlice){newline, (size_t)(end - newline)};
}

static TextSlice colon_of(const Cache *cache, const Span *member)
{
    const char *text = cache_text(cache)->data;
    const char *start = skip_token(text + member->start);
    return (TextSlice){start, (size_t)(text + member->value - start)};
}

void whitespace_follow(Whitespace *style, const Cache *cache, const CacheEntry *entry)
{
    style->colon = colon_of(cache, &entry->span);
    if (!entry->kernel)
        return;
    const char *text = cache_text(cache)->data;
    style->opening = spaces_from(text + entry->span.value + 1);
    const char *after_kernel = skip_token(style->opening.start + style->opening.length);
    style->gap = spaces_from(strchr(after_kernel, ',') + 1);
    style->closing = spaces_before(text + entry->span.end - 1);
}

TextSlice whitespace_index(const Cache *cache, const CacheEntry *entry)
{
    Whitespace style;
    whitespace_follow(&style, cache, entry);
    const char *start = style.gap.start + style.gap.length;
    return (TextSlice){start, strspn(start, "0123456789+-.eE")};
}

Whitespace whitespace_of(const Cache *cache)
{
    Whitespace style = {LITERAL("\n"), LITERAL("    "), LITERAL(": "),
                        LITERAL(""),   LITERAL(" "),    LITERAL("")};
    if (cache_section_count(cache) < 2)
        return style;
    const Span *first = &cache_section(cache, 1)->span;
    TextSlice lead = whitespace_lead(cache, first);
    size_t line_break = strspn(lead.start, "\r\n");
    style.newline = (TextSlice){lead.start, line_break};
    style.indent = (TextSlice){lead.start + line_break, line_break ? lead.length - line_break : 0};
    style.colon = colon_of(cache, first);
    if (style.colon.length == 1)
        style.gap = LITERAL("");
    return style;
}

void whitespace_break_line(const Whitespace *style, size_t depth, Text *text)
{
    text_append_slice(text, style->newline);
    while (depth--)
        text_append_slice(text, style->indent);
}

void whitespace_append_name(const Whitespace *style, const char *name, Text *text)
{
    SCOPED char *quoted = member_name_to_json(name);
    text_append(text, quoted);
    text_append_slice(text, style->colon);
}

void whitespace_append_value(const Whitespace *style, const char *value, Text *text)
{
    if (*value != '[') {
        text_append(text, value);
        return;
    }
    int depth = 0;
    for (const char *at = value, *next; *at; at = next) {
        next = skip_token(at);
        if ((*at == ']' || *at == '}') && --depth == 0)
            text_append_slice(text, style->closing);
        text_append_bytes(text, at, (size_t)(next - at));
        if ((*at == '[' || *at == '{') && depth++ == 0)
            text_append_slice(text, style->opening);
        if (*at == ',' && depth == 1)
            text_append_slice(text, style->gap);
    }
}

void whitespace_append_shifted(const Whitespace *style, TextSlice json, int shift, Text *text)
{
    const char *line = json.start, *end = json.start + json.length;
    for (const char *at = line; at < end;) {
        bool ends_line = *at == '\n';
        at = skip_token(at);
        if (!ends_line)
            continue;
        text_append_bytes(text, line, (size_t)(at - line));
        if (shift > 0 && *at != '\n' && *at != '\r')
            text_append_slice(text, style->indent);
        if (shift < 0 && strncmp(at, style->indent.start, style->indent.length) == 0)
            at += style->indent.length;
        line = at;
    }
    text_append_bytes(text, line, (size_t)(end - line));
}

char *whitespace_strip(const char *json, size_t length)
{
    Text text = {0};
    for (const char *at = json, *next; at < json + length; at = next) {
        next = skip_token(at);
        if ((unsigned char)*at > ' ')
            text_append_bytes(&text, at, (size_t)(next - at));
    }
    return text_take(&text);
}
