#include "catalog/source/build_options.h"

#include "base/text.h"

#include <string.h>

#define SPACES " \t\r\n\v\f"

Strings build_options_split(const char *options)
{
    Strings words = {0};
    const char *at = options;
    while (*(at += strspn(at, SPACES))) {
        SCOPED Text word = {0};
        for (bool quoted = false; *at && (quoted || !strchr(SPACES, *at)); at++) {
            quoted ^= *at == '"';
            if (*at != '"' && !text_starts_with(at, "\\\""))
                text_append_bytes(&word, at, 1);
        }
        strings_add(&words, text_view(&word));
    }
    return words;
}
