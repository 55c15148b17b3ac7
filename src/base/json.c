#include "base/json.h"

#include "base/file.h"
#include "base/lookalike.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// Left to itself, cJSON drops whatever it can't allocate, and a file would be saved without it.
__attribute__((constructor)) static void abort_without_memory(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){xmalloc, free});
}

// cJSON gives a position but no reason, so the reason is read from the text around it.
static const char *syntax_cause(const char *text, size_t length, size_t offset)
{
    if (text_starts_with(text, "<<<<<<<") || strstr(text, "\n<<<<<<<"))
        return "it has the markers of a merge conflict";
    if (!text[strspn(text, " \t\r\n")])
        return "it is empty";
    size_t depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < length; i++) {
        if (in_string && text[i] == '\\')
            i++;
        else if (text[i] == '"')
            in_string = !in_string;
        else if (!in_string && (text[i] == '{' || text[i] == '[') && ++depth > CJSON_NESTING_LIMIT)
            return "it is nested too deeply";
        else if (!in_string && (text[i] == '}' || text[i] == ']') && depth)
            depth--;
    }
    size_t before = offset < length ? offset : length;
    while (before && strchr(" \t\r\n}]", text[before - 1]))
        before--;
    char next = text[before + strspn(text + before, " \t\r\n")];
    if (before && text[before - 1] == ',' && (next == '}' || next == ']'))
        return "a comma is followed by nothing";
    size_t rest = offset < length ? strcspn(text + offset, ",{}[]") : 0;
    if (offset + rest >= length)
        return depth || in_string ? "the text ends too early, so it may be truncated"
                                  : "a value is missing, or text follows the last one";
    if (text[offset] == '/' || text[offset] == '#' || (offset && text[offset - 1] == '/'))
        return "JSON has no comments";
    if (text[offset] == '\'' || (offset && text[offset - 1] == '\''))
        return "JSON's strings have double quotes";
    if (isalpha((unsigned char)text[offset]))
        return "unexpected text: a word needs quotes, unless it is true, false or null";
    return "unexpected text; a comma, colon, quote or bracket may be missing";
}

// cJSON stops at the character, or one byte into it where it wanted a member's name.
static const char *lookalike_at(const char *text, size_t length, size_t offset)
{
    enum { CHARACTER_BYTES = 3 };
    if (memchr(text, '\0', length))
        return lookalike_find(text, length);
    if (offset >= length || !(text[offset] & 0x80))
        return NULL;
    size_t start = text_whole_characters(text, offset);
    return lookalike_find(text + start, strnlen(text + start, CHARACTER_BYTES));
}

bool json_syntax_error(const char *text, size_t length, size_t offset, const char *origin,
                       Error *error)
{
    size_t line = 1, column = 1;
    for (size_t i = 0; i < offset && i < length; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + (((unsigned char)text[i] & 0xC0) != 0x80);
    }
    const char *lookalike = lookalike_at(text, length, offset);
    return error_set(error, ERROR_INPUT, "%s:%zu:%zu: invalid JSON at line %zu, column %zu: %s%s",
                     origin, line, column, line, column, lookalike ? "it holds " : "",
                     lookalike ? lookalike : syntax_cause(text, length, offset));
}

cJSON *json_parse(const char *text, const char *origin, Error *error)
{
    const char *end = text;
    cJSON *root = cJSON_ParseWithOpts(text, &end, true);
    if (!root)
        json_syntax_error(text, strlen(text), (size_t)(end - text), origin, error);
    return root;
}

char *json_finish(cJSON *root)
{
    char *text = cJSON_PrintUnformatted(root);
    cJSON_Delete(root);
    return text;
}

bool json_write_file(const char *path, const cJSON *root, Error *error)
{
    SCOPED char *printed = cJSON_Print(root), *text = xasprintf("%s\n", printed);
    return file_write_atomic(path, text, strlen(text), error);
}

cJSON *json_get(const cJSON *object, const char *name)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

const char *json_string(const cJSON *object, const char *name)
{
    const char *value = cJSON_GetStringValue(json_get(object, name));
    return value ? value : "";
}

double json_number(const cJSON *object, const char *name)
{
    const cJSON *item = json_get(object, name);
    return cJSON_IsNumber(item) ? item->valuedouble : 0;
}

int64_t json_integer(const cJSON *object, const char *name)
{
    const cJSON *item = json_get(object, name);
    return json_is_integer(item) ? (int64_t)item->valuedouble : 0;
}

bool json_bool(const cJSON *object, const char *name)
{
    return cJSON_IsTrue(json_get(object, name));
}

bool json_is_integer(const cJSON *item)
{
    return cJSON_IsNumber(item) && fabs(item->valuedouble) <= 0x1p53 &&
           item->valuedouble == floor(item->valuedouble);
}

void json_add_string(cJSON *object, const char *name, const char *value)
{
    cJSON_AddItemToObject(object, name, value ? cJSON_CreateString(value) : cJSON_CreateNull());
}

void json_add_owned(cJSON *object, const char *name, char *value)
{
    json_add_string(object, name, value);
    free(value);
}

void json_add_integer(cJSON *object, const char *name, int64_t value)
{
    cJSON_AddNumberToObject(object, name, (double)value);
}

void json_add_integers(cJSON *object, const char *name, const int64_t *values, size_t count)
{
    cJSON *list = cJSON_AddArrayToObject(object, name);
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)values[i]));
}

void json_add_real(cJSON *object, const char *name, double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", value);
    cJSON_AddNumberToObject(object, name, strtod(digits, NULL));
}

void json_add_strings(cJSON *object, const char *name, const Strings *strings)
{
    cJSON *list = cJSON_AddArrayToObject(object, name);
    vector_each (string, strings)
        cJSON_AddItemToArray(list, cJSON_CreateString(*string));
}

void json_add_set(cJSON *object, const char *name, const Names *names, uint64_t set)
{
    cJSON *list = cJSON_AddArrayToObject(object, name);
    for (size_t i = 0; i < names->count; i++)
        if (set >> i & 1)
            cJSON_AddItemToArray(list, cJSON_CreateString(names->names[i]));
}

void json_move_members(cJSON *from, cJSON *to)
{
    while (from->child) {
        cJSON *member = cJSON_DetachItemViaPointer(from, from->child);
        cJSON_AddItemToObject(to, member->string, member);
    }
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}
