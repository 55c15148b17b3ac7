#include "base/json_document.h"

#include <inttypes.h>
#include <string.h>

bool document_parse(Document *document, const char *text, const char *origin, Error *error)
{
    *document = (Document){origin, text, json_parse(text, origin, error), error};
    if (document->root && document_expect(document, document->root, cJSON_Object))
        return true;
    document_free(document);
    return false;
}

void document_free(Document *document)
{
    cJSON_Delete(document->root);
    document->root = NULL;
}

// Finds `item` under `node`, counting the names and values before it and building its path.
static bool find_item(const cJSON *node, const cJSON *item, size_t *tokens, Text *path)
{
    if (node == item)
        return true;
    *tokens += node->string ? 2 : 1;
    size_t position = 0, length = path->length;
    for (const cJSON *child = node->child; child; child = child->next, position++) {
        if (child->string)
            text_printf(path, "%s%s", length ? "." : "", child->string);
        else
            text_printf(path, "[%zu]", position);
        if (find_item(child, item, tokens, path))
            return true;
        path->data[path->length = length] = '\0';
    }
    return false;
}

// cJSON takes every control character for white space.
static bool is_between_tokens(char byte)
{
    return byte && ((unsigned char)byte <= ' ' || strchr(",:]}", byte));
}

static const char *skip_token(const char *at)
{
    if (*at == '"') {
        for (at++; *at && *at != '"'; at++)
            at += at[0] == '\\' && at[1];
    } else if (*at != '{' && *at != '[') {
        while (at[1] && !is_between_tokens(at[1]))
            at++;
    }
    return *at ? at + 1 : at;
}

// cJSON keeps no positions, so a place is found by skipping as many names and values in the text.
static const char *skip_tokens(const char *text, size_t tokens)
{
    const char *at = text_skip_bom(text);
    while (*at && (tokens || is_between_tokens(*at))) {
        tokens -= !is_between_tokens(*at);
        at = is_between_tokens(*at) ? at + 1 : skip_token(at);
    }
    return at;
}

const char *document_text_of(const Document *document, const cJSON *item)
{
    size_t tokens = item->string != NULL;
    SCOPED Text path = {0};
    find_item(document->root, item, &tokens, &path);
    return skip_tokens(document->text, tokens);
}

bool document_has_point(const Document *document, const cJSON *item)
{
    const char *text = cJSON_IsNumber(item) ? document_text_of(document, item) : "";
    return text[strspn(text, "-0123456789")] == '.';
}

char *document_place(const Document *document, const cJSON *item)
{
    size_t tokens = 0, line = 1;
    SCOPED Text path = {0};
    find_item(document->root, item, &tokens, &path);
    const char *start = skip_tokens(document->text, tokens);
    for (const char *at = document->text; at < start; at++)
        line += *at == '\n';
    return xasprintf("%s:%zu%s%s", document->origin, line, path.length ? ": " : "",
                     text_view(&path));
}

bool document_locate(const Document *document, const cJSON *item)
{
    SCOPED char *place = document_place(document, item);
    return error_prefix(document->error, "%s", place);
}

bool document_fail(const Document *document, const cJSON *item, const char *format, ...)
{
    SCOPED Text message = {0};
    text_printf_arguments(&message, format);
    error_set(document->error, ERROR_INPUT, "%s", text_view(&message));
    return document_locate(document, item);
}

bool document_expect(const Document *document, const cJSON *item, int type)
{
    if (!item || (type == cJSON_True ? cJSON_IsBool(item) : item->type & type))
        return true;
    return document_fail(document, item, "expected %s",
                         type == cJSON_String   ? "a string"
                         : type == cJSON_Array  ? "a list"
                         : type == cJSON_Object ? "an object"
                         : type == cJSON_Number ? "a number"
                         : type == cJSON_True   ? "true or false"
                                                : "a string or a number");
}

bool document_require(const Document *document, const cJSON *object, const char *name, int type)
{
    const cJSON *item = json_get(object, name);
    if (!item)
        return document_fail(document, object, "the field '%s' is missing", name);
    return document_expect(document, item, type);
}

bool document_check_fields(const Document *document, const cJSON *object, const Names *fields)
{
    if (!document_expect(document, object, cJSON_Object))
        return false;
    json_each (member, object) {
        int field = names_require(fields, member->string, document->error);
        if (field < 0)
            return document_locate(document, member);
        if (strcmp(fields->names[field], member->string) != 0)
            return document_fail(document, member, "write it in lower case: '%s'",
                                 fields->names[field]);
        if (json_get(object, member->string) != member)
            return document_fail(document, member, "the field is given twice");
    }
    return true;
}

bool document_integer(const Document *document, const cJSON *item, int64_t least, int64_t most,
                      int64_t *value)
{
    if (!item)
        return true;
    if (!json_is_integer(item) || (int64_t)item->valuedouble < least ||
        (int64_t)item->valuedouble > most)
        return document_fail(document, item, "expected a whole number from %" PRId64 " to %" PRId64,
                             least, most);
    *value = (int64_t)item->valuedouble;
    return true;
}

bool document_name(const Document *document, const cJSON *item, const Names *names, int *value)
{
    if (!item)
        return true;
    if (!document_expect(document, item, cJSON_String))
        return false;
    *value = names_require(names, item->valuestring, document->error);
    return *value >= 0 || document_locate(document, item);
}

bool document_wide_set(const Document *document, const cJSON *item, const Names *names,
                       uint64_t *set)
{
    bool is_list = cJSON_IsArray(item);
    for (item = is_list ? item->child : item; item; item = is_list ? item->next : NULL) {
        int position = 0;
        if (!document_name(document, item, names, &position))
            return false;
        *set |= UINT64_C(1) << position;
    }
    return true;
}

bool document_set(const Document *document, const cJSON *item, const Names *names, uint32_t *set)
{
    uint64_t wide = *set;
    bool ok = document_wide_set(document, item, names, &wide);
    *set = (uint32_t)wide;
    return ok;
}
