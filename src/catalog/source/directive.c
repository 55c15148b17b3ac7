#include "catalog/source/directive.h"

#include <ctype.h>
#include <string.h>

const char *directive_skip_literal(const char *at)
{
    char quote = *at++;
    for (; *at && *at != quote; at++)
        at += at[0] == '\\' && at[1];
    return at + (*at != '\0');
}

// `code` may be NULL.
static void strip_comments(const char *at, bool *in_comment, Text *code)
{
    while (*at) {
        if (*in_comment) {
            const char *end = strstr(at, "*/");
            if (!end)
                return;
            *in_comment = false;
            at = end + 2;
        } else if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            if (at[1] == '/')
                return;
            *in_comment = true;
            at += 2;
            if (code)
                text_append(code, " ");
        } else {
            const char *end = *at == '"' || *at == '\'' ? directive_skip_literal(at)
                                                        : at + 1 + strcspn(at + 1, "/\"'");
            if (code)
                text_append_bytes(code, at, (size_t)(end - at));
            at = end;
        }
    }
}

void directive_read(DirectiveReader *reader, const char *line)
{
    bool may_be_one = !reader->continued && strchr(line, '#');
    reader->continued = text_ends_with(line, "\\");
    text_clear(&reader->code);
    strip_comments(line, &reader->in_comment, may_be_one ? &reader->code : NULL);
    const char *code = reader->code.length ? text_trim(reader->code.data) : "";
    const char *word = *code == '#' ? code + 1 + strspn(code + 1, " \t") : "";
    size_t length = directive_name_length(word);
    length = length < sizeof reader->word ? length : 0;
    memcpy(reader->word, word, length);
    reader->word[length] = '\0';
    reader->rest = length ? word + length + strspn(word + length, " \t") : "";
}

bool directive_is_pragma_once(const DirectiveReader *reader)
{
    return strcmp(reader->word, "pragma") == 0 && strcmp(reader->rest, "once") == 0;
}

void directive_reader_free(DirectiveReader *reader)
{
    text_free(&reader->code);
}

size_t directive_name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

char *directive_file_name(const char *text)
{
    const char *end =
        *text == '"' || *text == '<' ? strchr(text + 1, *text == '<' ? '>' : '"') : NULL;
    return end && end > text + 1 ? xstrndup(text + 1, (size_t)(end - text - 1)) : NULL;
}
