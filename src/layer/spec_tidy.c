// The many ways to type a spec, reduced to one.
#include "layer/spec.h"

#include <ctype.h>
#include <string.h>

// Whether a space between `before`, which isn't empty, and `letter` lies inside a FIELD=VALUE.
static bool inside_word(const Text *before, char letter, const char *after)
{
    const char *last = &before->data[before->length - 1];
    if (strchr("=,:+", *last) || strchr("=,:+", letter))
        return true;
    const char *space = strrchr(before->data, ' ');
    if (text_starts_with(space ? space + 1 : before->data, "expr=") &&
        (strchr("+-*/(", *last) || strchr("+-*/()", letter)))
        return true;
    // As in "1 x 3".
    return letter == 'x' ? isdigit((unsigned char)*last) && !isalpha((unsigned char)*after)
                         : *last == 'x' && before->length > 1 && isdigit((unsigned char)last[-1]) &&
                               isdigit((unsigned char)letter);
}

char *spec_tidy(const char *text)
{
    static const char times[] = "\u00D7", no_break_space[] = "\u00A0";
    Text tidy = {0};
    bool gap = false;
    for (const char *at = text; *at; at++) {
        char letter = (char)tolower((unsigned char)*at);
        if (text_starts_with(at, times) || text_starts_with(at, no_break_space))
            letter = *at++ == times[0] ? 'x' : ' ';
        if (isspace((unsigned char)letter)) {
            gap = tidy.length;
            continue;
        }
        if (gap && !inside_word(&tidy, letter, at + 1))
            text_append(&tidy, " ");
        text_append_bytes(&tidy, &letter, 1);
        gap = false;
    }
    return text_take(&tidy);
}
