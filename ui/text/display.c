#include "ui/text/display.h"

#include <langinfo.h>
#include <limits.h>
#include <string.h>
#include <wchar.h>

bool display_is_utf8(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

const char *display_symbol(const char *unicode, const char *ascii)
{
    return display_is_utf8() ? unicode : ascii;
}

// The length of the character at `string`, or 0 if it is none in this locale.
static size_t decode(const char *string, wchar_t *character)
{
    size_t length = mbrtowc(character, string, strnlen(string, MB_LEN_MAX), &(mbstate_t){0});
    return length > MB_LEN_MAX ? 0 : length;
}

void display_escape(const char *string, bool keep_lines, Text *text)
{
    text_append(text, "");
    while (*string) {
        size_t plain = 0;
        while ((string[plain] >= ' ' && string[plain] <= '~') ||
               (keep_lines && (string[plain] == '\n' || string[plain] == '\t')))
            plain++;
        wchar_t character;
        if (!plain && (plain = decode(string, &character)) && wcwidth(character) < 0)
            plain = 0;
        if (plain)
            text_append_bytes(text, string, plain);
        else
            text_printf(text, "\\x%02x", (unsigned char)*string++);
        string += plain;
    }
}

size_t display_width(const char *string)
{
    size_t width = 0;
    while (*string) {
        wchar_t character;
        size_t length = (unsigned char)*string < 0x80 ? 0 : decode(string, &character);
        width += length && wcwidth(character) >= 0 ? (size_t)wcwidth(character) : 1;
        string += length ? length : 1;
    }
    return width;
}
