#include "capture/defines.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

static const char *word_end(const char *at)
{
    for (bool quoted = false; *at && (quoted || !isspace((unsigned char)*at)); at++)
        quoted ^= *at == '"';
    return at;
}

// Moves `at` past one option, and returns its "NAME=VALUE" if it is a -D. The caller frees it.
static char *take_option(const char **at)
{
    const char *start = skip_blanks(*at);
    bool defines = text_starts_with(start, "-D");
    start = defines ? skip_blanks(start + 2) : start;
    *at = word_end(start);
    int length = (int)(*at - start);
    return defines ? xasprintf("%.*s%s", length, start, memchr(start, '=', length) ? "" : "=1")
                   : NULL;
}

static bool has_name(const char *define, const char *name)
{
    return define && text_starts_with(define, name) && define[strlen(name)] == '=';
}

Strings defines_list(const char *options)
{
    Strings defines = {0};
    while (*options) {
        char *define = take_option(&options);
        if (define)
            vector_push(&defines, define);
    }
    return defines;
}

char *defines_find(const char *options, const char *name)
{
    SCOPED_STRINGS Strings defines = defines_list(options);
    for (size_t i = defines.count; i--;)
        if (has_name(defines.items[i], name))
            return xstrdup(defines.items[i] + strlen(name) + 1);
    return NULL;
}

char *defines_remove(const char *options, const char *name)
{
    Text kept = {0};
    for (const char *start = options; *options; start = options) {
        SCOPED char *define = take_option(&options);
        if (!has_name(define, name))
            text_append_bytes(&kept, start, (size_t)(options - start));
    }
    return text_take(&kept);
}
