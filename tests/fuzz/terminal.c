// Any bytes, on their way from a terminal and to one.
#include "targets.h"

#include "ui/text/display.h"
#include "ui/text/render.h"
#include "ui/tui/terminal/input.h"

#include <assert.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

static void check_keys(const Text *bytes)
{
    KeyDecoder input = {0};
    Keys keys = {0};
    input_decode(&input, text_view(bytes), bytes->length, &keys);
    input_flush(&input, &keys);
    assert(input_timeout(&input) < 0 && keys.count <= bytes->length);
    // No action is bound to a key without a name.
    vector_each (key, &keys)
        assert(key->x >= 0 && key->y >= 0 && !(key->pasted && *key->name));
    input_looks_pasted(keys.items, keys.count);
    vector_free(&keys);
    input_free(&input);
}

// By libc alone: the text is valid, holds no control character, and takes that many columns.
static int true_width(const char *text)
{
    wchar_t *wide = xcalloc(strlen(text) + 1, sizeof *wide);
    size_t length = mbstowcs(wide, text, strlen(text));
    assert(length != (size_t)-1);
    int width = wcswidth(wide, length);
    assert(width >= 0);
    free(wide);
    return width;
}

static void check_fitting(const char *escaped, int room)
{
    int width;
    size_t length = display_fit(escaped, room, &width);
    char *part = xstrndup(escaped, length);
    assert(width == true_width(part) && width <= room && (!escaped[length] || width + 2 > room));
    assert(display_skip(escaped, room) >= escaped + length);
    free(part);
}

static void append_without_spaces(const char *string, Text *text)
{
    for (; *string; string++)
        text_append_bytes(text, string, *string != ' ');
}

static void check_wrapping(const char *text, int room)
{
    Strings lines = {0}, given = strings_split(text, "\n");
    Text before = {0}, after = {0};
    display_wrap(text, room, &lines);
    vector_each (line, &lines) {
        assert(true_width(*line) <= room);
        append_without_spaces(*line, &after);
    }
    vector_each (line, &given) {
        char *escaped = display_escaped(*line);
        append_without_spaces(escaped, &before);
        free(escaped);
    }
    assert(strcmp(text_view(&before), text_view(&after)) == 0);
    text_free(&before);
    text_free(&after);
    strings_free(&given);
    strings_free(&lines);
}

static void check_columns(const char *text, int room)
{
    char *escaped = display_escaped(text), *twice = display_escaped(escaped);
    assert(strcmp(escaped, twice) == 0 && (int)display_width(escaped) == true_width(escaped));
    check_fitting(escaped, room);
    check_wrapping(text, room + 4);
    char *expanded = display_expand_tabs(text);
    assert(!strchr(expanded, '\t') && (strchr(text, '\t') || strcmp(expanded, text) == 0));
    free(expanded);
    free(twice);
    free(escaped);
}

// Valid text comes back whole, and other text as valid.
static void check_json(const char *text)
{
    cJSON *given = cJSON_CreateString(text);
    char *json = render_json(given), *escaped = display_escaped(text);
    cJSON *parsed = cJSON_Parse(json);
    assert(parsed && mbstowcs(NULL, json, 0) != (size_t)-1 && !strpbrk(json, "\033\177\n"));
    assert(strcmp(escaped, text) != 0 || strcmp(parsed->valuestring, text) == 0);
    cJSON_Delete(parsed);
    cJSON_Delete(given);
    free(escaped);
    free(json);
}

void fuzz_terminal(const Text *input)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, NULL);
    int room = (int)(input->length % 40);
    check_keys(input);
    check_columns(text_view(input), room);
    locale_t previous = uselocale(utf8);
    check_columns(text_view(input), room);
    check_json(text_view(input));
    uselocale(previous);
}
