#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

static void reserve(Text *text, size_t extra)
{
    size_t needed = text->length + extra + 1;
    if (needed <= text->capacity)
        return;
    text->capacity = needed > 2 * text->capacity ? needed + 64 : 2 * text->capacity;
    text->data = xreallocarray(text->data, text->capacity, 1);
}

void text_append(Text *text, const char *string)
{
    text_append_bytes(text, string, strlen(string));
}

void text_append_bytes(Text *text, const char *bytes, size_t length)
{
    reserve(text, length);
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_printf(Text *text, const char *format, ...)
{
    text_printf_arguments(text, format);
}

void text_vprintf(Text *text, const char *format, va_list arguments)
{
    char *formatted;
    int length = vasprintf(&formatted, format, arguments);
    if (length < 0)
        abort();
    text_append_bytes(text, formatted, (size_t)length);
    free(formatted);
}

void text_separate(Text *text, const char *separator)
{
    if (text->length)
        text_append(text, separator);
}

const char *text_view(const Text *text)
{
    return text->data ? text->data : "";
}

char *text_take(Text *text)
{
    char *string = text->data ? text->data : xstrdup("");
    *text = (Text){0};
    return string;
}

void text_clear(Text *text)
{
    text->length = 0;
    if (text->data)
        text->data[0] = '\0';
}

void text_free(Text *text)
{
    free(text->data);
    *text = (Text){0};
}

bool text_equal(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool text_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

char *text_trim(char *string)
{
    static const char spaces[] = " \t\r\n";
    string += strspn(string, spaces);
    size_t length = strlen(string);
    while (length && strchr(spaces, string[length - 1]))
        string[--length] = '\0';
    return string;
}

const char *text_skip_bom(const char *string)
{
    return text_starts_with(string, "\xEF\xBB\xBF") ? string + 3 : string;
}

bool text_is_utf8(const char *string)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), previous = uselocale(utf8);
    bool valid = mbstowcs(NULL, string, 0) != (size_t)-1;
    uselocale(previous);
    if (utf8)
        freelocale(utf8);
    return valid;
}

size_t text_whole_characters(const char *string, size_t limit)
{
    size_t length = strnlen(string, limit);
    while (length && ((unsigned char)string[length] & 0xC0) == 0x80)
        length--;
    return length;
}
