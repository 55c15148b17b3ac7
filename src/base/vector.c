#include "base/vector.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

void *vector_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    return xreallocarray(items, *capacity, item_size);
}

void strings_add(Strings *strings, const char *text)
{
    vector_push(strings, xstrdup(text));
}

void strings_printf(Strings *strings, const char *format, ...)
{
    Text text = {0};
    text_printf_arguments(&text, format);
    vector_push(strings, text_take(&text));
}

bool strings_contain(const Strings *strings, const char *text)
{
    vector_each (item, strings)
        if (strcmp(*item, text) == 0)
            return true;
    return false;
}

bool strings_match(const Strings *patterns, const char *text)
{
    vector_each (pattern, patterns)
        if (fnmatch(*pattern, text, 0) == 0)
            return true;
    return false;
}

Strings strings_split(const char *text, const char *separators)
{
    Strings parts = {0};
    do {
        size_t length = strcspn(text, separators);
        vector_push(&parts, xstrndup(text, length));
        text += length;
    } while (*text++);
    return parts;
}

char *strings_join(const Strings *strings, size_t first, const char *separator)
{
    Text text = {0};
    for (size_t i = first; i < strings->count; i++)
        text_printf(&text, "%s%s", i > first ? separator : "", strings->items[i]);
    return text_take(&text);
}

Strings strings_copy(const Strings *strings)
{
    Strings copy = {0};
    vector_each (item, strings)
        strings_add(&copy, *item);
    return copy;
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void strings_sort(Strings *strings)
{
    vector_sort(strings, compare_strings);
}

void strings_free(Strings *strings)
{
    vector_each (item, strings)
        free(*item);
    vector_free(strings);
}
