// The white space of a cache's text, so that what we add looks like what is there.
#pragma once

#include "cache/cache.h"

// Part of a text that it doesn't own.
typedef struct {
    const char *start;
    size_t length;
} TextSlice;

typedef struct {
    TextSlice newline, indent; // empty in a minified file
    TextSlice colon;           // between a name and its value
    // In an entry: after its bracket, after its commas, and before its closing bracket.
    TextSlice opening, gap, closing;
} Whitespace;

// It points into the cache's text.
Whitespace whitespace_of(const Cache *cache);
// Takes the colon and the gaps from this entry, where it has them.
void whitespace_follow(Whitespace *style, const Cache *cache, const CacheEntry *entry);
// The index of an entry that has one, as it is written.
TextSlice whitespace_index(const Cache *cache, const CacheEntry *entry);
// The white space before a member, from the last line break on.
TextSlice whitespace_lead(const Cache *cache, const Span *member);

void whitespace_break_line(const Whitespace *style, size_t depth, Text *text);
// Appends "NAME":
void whitespace_append_name(const Whitespace *style, const char *name, Text *text);
// Appends a value that has no white space of its own.
void whitespace_append_value(const Whitespace *style, const char *value, Text *text);
// Appends the JSON with its later lines indented a level more (1) or less (-1), or as they are (0).
void whitespace_append_shifted(const Whitespace *style, TextSlice json, int shift, Text *text);
// The JSON without its white space. The caller frees it.
char *whitespace_strip(const char *json, size_t length);

void text_append_slice(Text *text, TextSlice slice);
