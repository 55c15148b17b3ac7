#include "base/lookalike.h"

#include <string.h>

static const struct {
    const char *characters[4];
    const char *description;
} lookalikes[] = {
    {{"\u00A0", "\u2007", "\u202F"}, "a no-break space; type a plain one"},
    {{"\u2018", "\u2019", "\u201C", "\u201D"}, "a curly quote; type a straight one"},
    {{"\u2013", "\u2014", "\u2212"}, "a long dash; type - or --"},
    {{"\u200B", "\uFEFF"}, "a zero-width space or a stray byte-order mark; delete it"},
};

static bool begins_with(const char *bytes, size_t length, const char *character)
{
    return character && strlen(character) <= length &&
           memcmp(bytes, character, strlen(character)) == 0;
}

const char *lookalike_find(const char *bytes, size_t length)
{
    // Before the rest, since UTF-16 starts with bytes that say nothing.
    if (memchr(bytes, '\0', length))
        return "NUL bytes: it is binary or UTF-16, and must be UTF-8 text";
    for (; length; bytes++, length--) {
        if (*bytes == '\r' && length > 1 && bytes[1] != '\n' && bytes[1] != '\r')
            return "a line that ends in CR alone; save it with LF or CRLF";
        for (size_t i = 0; i < COUNT_OF(lookalikes) && *bytes & 0x80; i++)
            for (size_t j = 0; j < COUNT_OF(lookalikes[i].characters); j++)
                if (begins_with(bytes, length, lookalikes[i].characters[j]))
                    return lookalikes[i].description;
    }
    return NULL;
}

bool lookalike_blame(const char *text, Error *error)
{
    const char *found = lookalike_find(text, strlen(text));
    return found && error_set(error, error->code, "%s. It holds %s", error->message, found);
}
