#include "catalog/source.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/lookalike.h"
#include "base/vector.h"

#include <stdio.h>
#include <string.h>

enum { LARGEST_FILE_MIB = 8, MOST_FILES = 64 };

typedef struct {
    Text text;
    Strings included;
    Error *error;
} Assembly;

static bool append_file(Assembly *assembly, const char *path, bool embedded);

char *source_read(const char *path, bool embedded, Error *error)
{
    if (!embedded)
        return file_read_text(path, LARGEST_FILE_MIB * MEBIBYTE, error);
    const char *text = embedded_text(path);
    if (!text)
        error_set(error, ERROR_INPUT, "there is no built-in file %s", path);
    return xstrdup(text);
}

static bool include(Assembly *assembly, const char *name, const char *from, bool embedded)
{
    if (strings_contain(&assembly->included, name))
        return true;
    if (assembly->included.count == MOST_FILES)
        return error_set(assembly->error, ERROR_INPUT, "more than %d files are included",
                         MOST_FILES);
    strings_add(&assembly->included, name);
    char *folder = file_folder_of(from);
    char *beside = xasprintf("%s/%s", folder, name);
    char *shared = xasprintf("kernels/include/%s", name);
    bool ok;
    if (embedded ? embedded_text(beside) != NULL : file_exists(beside))
        ok = append_file(assembly, beside, embedded);
    else if (embedded_text(shared))
        ok = append_file(assembly, shared, true);
    else
        ok = error_set(assembly->error, ERROR_INPUT,
                       "can't include \"%s\": it is neither in %s nor built in", name, folder);
    free(shared);
    free(beside);
    free(folder);
    return ok;
}

// Cuts the CR of a CRLF. Text after one would be lost, or hide an #include.
static bool trim_line(char *line, Error *error)
{
    char *end = line + strcspn(line, "\r");
    size_t returns = strspn(end, "\r");
    if (end[returns])
        return error_set(error, ERROR_INPUT, "it holds %s", lookalike_find(end, returns + 1));
    *end = '\0';
    return true;
}

static bool append_file(Assembly *assembly, const char *path, bool embedded)
{
    char *content = source_read(path, embedded, assembly->error);
    if (!content)
        return false;
    // The bare name, so that moving a kernel's folder changes neither program nor fingerprint.
    const char *name = basename(path);
    text_printf(&assembly->text, "#line 1 \"%s\"\n", name);
    bool ok = true;
    char *rest = content;
    for (size_t number = 1; rest && *rest && ok; number++) {
        char *line = strsep(&rest, "\n"), included[256];
        ok = trim_line(line, assembly->error);
        if (ok && strchr(line, '#') && sscanf(line, " # include \"%255[^\"]\"", included) == 1) {
            ok = include(assembly, included, path, embedded);
            text_printf(&assembly->text, "#line %zu \"%s\"\n", number + 1, name);
        } else {
            text_append(&assembly->text, line);
            text_append(&assembly->text, "\n");
        }
        if (!ok)
            error_prefix(assembly->error, "%s:%zu", path, number);
    }
    free(content);
    return ok;
}

char *source_assemble(const char *path, bool embedded, Error *error)
{
    Assembly assembly = {.error = error};
    char *source = append_file(&assembly, path, embedded) ? text_take(&assembly.text) : NULL;
    text_free(&assembly.text);
    strings_free(&assembly.included);
    return source;
}
