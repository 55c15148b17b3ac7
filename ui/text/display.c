#include "ui/text/display.h"

#include "base/number.h"

#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

enum { TAB_STOP = 4 };

// A language's own locale would change even ASCII: in Turkish, `i` is not the lower case of `I`.
void display_start(bool on_terminal)
{
    setlocale(LC_CTYPE, "");
    const char *name = !on_terminal || display_is_utf8() ? UTF8_LOCALE : "C";
    const char *overruling = getenv("LC_ALL");
    // readline sets the locale again, from the environment.
    if (setlocale(LC_CTYPE, name))
        setenv(overruling && *overruling ? "LC_ALL" : "LC_CTYPE", name, true);
}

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

bool display_reorders(wchar_t character)
{
    return character == 0x061C || character == 0x200E || character == 0x200F ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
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
        if (!plain && (plain = decode(string, &character)) &&
            (wcwidth(character) < 0 || display_reorders(character)))
            plain = 0;
        if (plain)
            text_append_bytes(text, string, plain);
        else
            text_printf(text, "\\x%02x", (unsigned char)*string++);
        string += plain;
    }
}

char *display_escaped(const char *string)
{
    Text escaped = {0};
    display_escape(string, false, &escaped);
    return text_take(&escaped);
}

size_t display_fit(const char *string, int room, int *width)
{
    size_t length = 0;
    for (*width = 0; string[length];) {
        wchar_t character;
        size_t bytes =
            (unsigned char)string[length] < 0x80 ? 0 : decode(string + length, &character);
        int columns = bytes ? abs(wcwidth(character)) : 1;
        if (columns > room - *width)
            break;
        *width += columns;
        length += bytes ? bytes : 1;
    }
    return length;
}

size_t display_width(const char *string)
{
    int width;
    display_fit(string, INT_MAX, &width);
    return (size_t)width;
}

const char *display_skip(const char *string, int width)
{
    int skipped;
    string += display_fit(string, width, &skipped);
    // Half of a wide character can't be shown, so all of it goes.
    return skipped < width ? string + display_fit(string, 2, &skipped) : string;
}

// Between the items of a list of NAME=VALUE, else at the last space, else after `length` bytes.
static size_t break_place(const char *line, size_t length)
{
    if (!line[length])
        return length;
    const char *comma = memrchr(line + length / 2, ',', length - length / 2);
    const char *space = memrchr(line, ' ', length + 1);
    return comma && memchr(line, '=', length) ? (size_t)(comma + 1 - line)
           : space                            ? (size_t)(space - line)
                                              : length;
}

// Lines after the first keep its indent.
static void wrap_line(const char *line, int width, Strings *lines)
{
    int indent = (int)min_i64((int64_t)strspn(line, " "), width / 2), taken;
    line += strspn(line, " ");
    do {
        size_t length = display_fit(line, (int)max_i64(width - indent, 2), &taken);
        length = break_place(line, length);
        strings_printf(lines, "%*s%.*s", indent, "", (int)length, line);
        line += length + strspn(line + length, " ");
    } while (*line);
}

void display_wrap(const char *string, int width, Strings *lines)
{
    SCOPED char *copy = xstrdup(string);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        SCOPED char *escaped = display_escaped(line);
        wrap_line(escaped, width, lines);
    }
}

char *display_expand_tabs(const char *string)
{
    Text text = {0};
    for (size_t line_start = 0; *string; string += *string != '\0') {
        size_t plain = strcspn(string, "\t\n");
        text_append_bytes(&text, string, plain);
        string += plain;
        if (*string == '\t')
            text_printf(&text, "%*s", (int)(TAB_STOP - (text.length - line_start) % TAB_STOP), "");
        if (*string == '\n') {
            text_append(&text, "\n");
            line_start = text.length;
        }
    }
    return text_take(&text);
}
