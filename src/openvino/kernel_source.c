#include "openvino/kernel_source.h"

#include "base/map.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define ENTRY_POINT_MARK "#define KERNEL(name) __kernel void "
#define TEMPLATE_MARK "// Kernel template: "
#define DEFINE_MARK "#define "

Strings kernel_source_entry_points(const char *source)
{
    Strings names = {0};
    for (const char *at = source; (at = strstr(at, ENTRY_POINT_MARK));) {
        at += strlen(ENTRY_POINT_MARK);
        vector_push(&names, xstrndup(at, strcspn(at, " \r\n")));
    }
    return names;
}

// The line that names the template of that entry point, or NULL.
static const char *find_heading(const char *source, const char *entry_point)
{
    SCOPED char *mark = xasprintf(ENTRY_POINT_MARK "%s", entry_point);
    const char *place = strstr(source, mark), *heading = NULL;
    while (place && !strchr(" \r\n", place[strlen(mark)]))
        place = strstr(place + 1, mark);
    for (const char *at = source; place && (at = strstr(at, TEMPLATE_MARK)) && at < place; at++)
        heading = at;
    return heading;
}

static void add_macro(const char *definition, Map *seen, Strings *macros)
{
    size_t length = strcspn(definition, " (\n");
    if (definition[length] == '(' && !text_starts_with(definition, "ACTIVATION_FUNC"))
        return;
    SCOPED char *name = xstrndup(definition, length);
    const char *rest = definition + length;
    if (*rest == '(')
        rest += strcspn(rest, ")\n") + (rest[strcspn(rest, ")\n")] == ')');
    size_t end = strcspn(rest, "\n");
    while (end && rest[end] && rest[end - 1] == '\\')
        end += 1 + strcspn(rest + end + 1, "\n");
    SCOPED char *value = xstrndup(rest, end);
    if (!map_get(seen, name, NULL))
        strings_printf(macros, "%s %s", name, text_trim(value));
    map_set(seen, name, 0);
}

Strings kernel_source_macros(const char *source, const char *entry_point)
{
    Strings macros = {0};
    const char *line = find_heading(source, entry_point);
    if (!line)
        return macros;
    line += strlen(TEMPLATE_MARK);
    strings_printf(&macros, "TEMPLATE %.*s", (int)strcspn(line, " \r\n"), line);
    Map seen = {0};
    // What the template itself defines under conditions says nothing of the layer.
    while ((line = strchr(line, '\n')) && !text_starts_with(++line, "#if") &&
           !text_starts_with(line, "#undef"))
        if (text_starts_with(line, DEFINE_MARK))
            add_macro(line + strlen(DEFINE_MARK), &seen, &macros);
    map_free(&seen);
    return macros;
}

const char *macros_find(const Strings *macros, const char *format, ...)
{
    char name[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    size_t length = strlen(name);
    vector_each (macro, macros)
        if (strncmp(*macro, name, length) == 0 && (*macro)[length] == ' ')
            return *macro + length + 1;
    return NULL;
}
