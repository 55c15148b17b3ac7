#include "model/layers_file.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/map.h"
#include "layer/spec.h"

#include <string.h>

enum { LARGEST_FILE_MIB = 64 };

static const char example_prefix[] = "example:";

// `lines` holds the line of each name so far.
static bool parse_line(char *line, size_t number, Map *lines, LayerList *layers, Error *error)
{
    line[strcspn(line, "#")] = '\0';
    line = text_trim(line);
    if (!*line)
        return true;
    char *spec = line + strcspn(line, ":=");
    if (*spec != ':')
        return error_set(error, ERROR_INPUT, "expected 'name: spec', but found '%.80s'", line);
    *spec++ = '\0';
    const char *name = text_trim(line);
    size_t earlier;
    Layer layer;
    if (!layer_name_check(name, error))
        return false;
    if (map_get(lines, name, &earlier))
        return error_set(error, ERROR_INPUT, "the name '%s' is already used on line %zu", name,
                         earlier);
    if (layers->count == MAX_LAYERS)
        return error_set(error, ERROR_INPUT, "there are more than %d layers", MAX_LAYERS);
    if (!spec_parse(spec, &layer, error))
        return error_prefix(error, "%s", name);
    map_set(lines, name, number);
    layer_list_add(layers, name, &layer);
    return true;
}

bool layers_file_parse(const char *text, const char *origin, LayerList *layers, Error *error)
{
    Map lines = {0};
    bool ok = true;
    for (size_t number = 1; *text && ok; number++) {
        size_t length = strcspn(text, "\r\n");
        char *line = xstrndup(text, length);
        ok = parse_line(line, number, &lines, layers, error) ||
             error_prefix(error, "%s:%zu", origin, number);
        free(line);
        text += length;
        text += text_starts_with(text, "\r\n") ? 2 : *text != '\0';
    }
    map_free(&lines);
    if (!ok)
        layer_list_free(layers);
    return ok;
}

void layers_file_examples(Strings *sources)
{
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        const char *name = basename(file->path);
        if (text_starts_with(file->path, "examples/") && file_has_extension(name, ".layers"))
            strings_printf(sources, "%s%.*s", example_prefix, (int)strcspn(name, "."), name);
    }
}

static char *read_example(const char *source, Error *error)
{
    Strings known = {0};
    layers_file_examples(&known);
    Names names = names_from_strings("example", &known);
    int position = names_require(&names, source, error);
    char *text = NULL;
    if (position >= 0) {
        char *path =
            xasprintf("examples/%s.layers", known.items[position] + strlen(example_prefix));
        text = xstrdup(embedded_text(path));
        free(path);
    }
    strings_free(&known);
    return text;
}

bool layers_file_read(const char *source, LayerList *layers, Error *error)
{
    char *text = text_starts_with(source, example_prefix)
                     ? read_example(source, error)
                     : file_read_text(source, LARGEST_FILE_MIB * MEBIBYTE, error);
    bool ok = text && layers_file_parse(text, source, layers, error);
    free(text);
    return ok;
}

bool layers_file_write(const char *path, const LayerList *layers, Error *error)
{
    Text text = {0};
    vector_each (named, layers) {
        char *spec = spec_format(&named->layer);
        // A model's node may have a name that this format can't hold.
        char *name = xstrdup(named->name);
        for (char *at; (at = strpbrk(name, ":#=\t\r\n"));)
            *at = '_';
        text_printf(&text, "%s%s: %s\n", layer_name_check(name, error) ? "" : "_", name, spec);
        free(name);
        free(spec);
    }
    bool ok = file_write_atomic(path, text_view(&text), text.length, error);
    text_free(&text);
    return ok;
}
