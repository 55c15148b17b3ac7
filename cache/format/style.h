// The white space of a cache's text, so that what we add looks like what is there.
#pragma once

#include "cache/cache.h"

// A stretch of some text.
typedef struct {
    const char *start;
    size_t length;
} Slice;

typedef struct {
    Slice newline, indent; // empty in a minified file
    Slice colon;           // between a name and its value
    // In an entry: after its bracket, after its commas, and before its closing bracket.
    Slice opening, gap, closing;
} Style;

// It points into the cache's text.
Style style_of(const Cache *cache);
// Takes the colon and the gaps from this entry, where it has them.
void style_follow(Style *style, const Cache *cache, const CacheEntry *entry);
// The index of an entry that has one, as it is written.
Slice style_index(const Cache *cache, const CacheEntry *entry);
// The white space before a member, from the last line break on.
Slice style_lead(const Cache *cache, const Span *member);

void style_break_line(const Style *style, size_t depth, Text *text);
// Appends "NAME":
void style_append_name(const Style *style, const char *name, Text *text);
// Appends a value that has no white space of its own.
void style_append_value(const Style *style, const char *value, Text *text);
// Appends the JSON with its later lines indented a level more (1) or less (-1), or as they are (0).
void style_append_shifted(const Style *style, Slice json, int shift, Text *text);
// The JSON without its white space. The caller frees it.
char *style_strip(const char *json, size_t length);

void text_append_slice(Text *text, Slice slice);
