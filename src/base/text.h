// A growable, NUL-terminated string (a zeroed one is empty), and small string helpers.
#pragma once

#include "base/alloc.h"

#include <stdarg.h>
#include <stdbool.h>

typedef struct {
    char *data;
    size_t length, capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const char *bytes, size_t length);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
// The same with the variable arguments of the calling function, which follow `format`.
#define text_printf_arguments(text, format)    \
    do {                                       \
        va_list arguments;                     \
        va_start(arguments, format);           \
        text_vprintf(text, format, arguments); \
        va_end(arguments);                     \
    } while (0)
// Appends `separator` unless the text is empty.
void text_separate(Text *text, const char *separator);
// Never NULL.
const char *text_view(const Text *text);
// The caller frees the result, and the text is left empty.
char *text_take(Text *text);
void text_clear(Text *text);
void text_free(Text *text);

// Either may be NULL.
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *string, const char *prefix);
bool text_ends_with(const char *string, const char *suffix);
// "s" unless there is exactly one.
const char *text_plural(size_t count);
// Cuts white space from both ends, in place.
char *text_trim(char *string);
const char *text_skip_bom(const char *string);
bool text_is_utf8(const char *string);
// The length of the longest prefix of at most `limit` bytes that splits no UTF-8 character.
size_t text_whole_characters(const char *string, size_t limit);
