#include "model/layers_file.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/lookalike.h"
#include "base/map.h"
#include "layer/spec.h"
#include "model/read/example.h"

#include <ctype.h>
#include <string.h>

enum { LARGEST_FILE_MIB = 64 };

static const char example_prefix[] = "example:";

// Spans of a file's text.
typedef struct {
    const char *start;
    const char *content_end; // before any comment, and the blanks ahead of that
    const char *end;         // before the LF, CRLF or CR
    const char *next;
} Line;

static Line line_at(const char *start)
{
    Line line = {start, start + strcspn(start, "#\r\n"), start + strcspn(start, "\r\n")};
    while (line.content_end > start && isblank((unsigned char)line.content_end[-1]))
        line.content_end--;
    line.next = line.end + (text_starts_with(line.end, "\r\n") ? 2 : *line.end != '\0');
    return line;
}

static bool has_layer(const Line *line)
{
    return line->content_end > line->start;
}

// The caller frees the name.
static bool parse_line(const Line *line, NamedLayer *named, Error *error)
{
    SCOPED char *content = xstrndup(line->start, (size_t)(line->content_end - line->start));
    // A spec has colons too, but only after its first =.
    char *colon = memrchr(content, ':', strcspn(content, "="));
    if (!colon) {
        error_set(error, ERROR_INPUT, "expected 'name: spec', but found '%.80s'", content);
        return lookalike_blame(content, error);
    }
    *colon = '\0';
    const char *name = text_trim(content);
    if (!layer_name_check(name, error) ||
        !(spec_parse(colon + 1, &named->layer, error) || error_prefix(error, "%.200s", name)))
        return false;
    named->name = xstrdup(name);
    return true;
}

// `numbers` holds the line of each name so far.
static bool add_line(const Line *line, size_t number, Map *numbers, LayerList *layers, Error *error)
{
    NamedLayer named;
    if (!parse_line(line, &named, error))
        return false;
    vector_push(layers, named);
    return map_add(numbers, named.name, &number) ||
           error_set(error, ERROR_INPUT, "the name '%.200s' is already used on line %zu",
                     named.name, number);
}

// A layer takes far more memory than its line, so they are counted first. A line without a colon
// gets a better error later.
static bool check_count(const char *text, const char *origin, Error *error)
{
    size_t count = 0;
    for (Line line = line_at(text); *line.start && count <= MAX_LAYERS; line = line_at(line.next))
        count += has_layer(&line) && memchr(line.start, ':', (size_t)(line.end - line.start));
    return count <= MAX_LAYERS ||
           error_set(error, ERROR_INPUT, "%s has more than %d layers", origin, MAX_LAYERS);
}

bool layers_file_parse(const char *text, const char *origin, LayerList *layers, Error *error)
{
    SCOPED_WITH(map_free) Map numbers = {0};
    bool ok = check_count(text, origin, error);
    size_t number = 1;
    for (Line line = line_at(text); *line.start && ok; line = line_at(line.next), number++)
        ok = !has_layer(&line) || add_line(&line, number, &numbers, layers, error) ||
             error_prefix(error, "%s:%zu", origin, number);
    if (!ok)
        layer_list_free(layers);
    return ok;
}

void layers_file_examples(Strings *sources)
{
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        const char *name = basename(file->path);
        if (text_starts_with(file->path, "examples/") &&
            (file_has_extension(name, ".layers") || file_has_extension(name, ".json")))
            strings_printf(sources, "%s%.*s", example_prefix, (int)strcspn(name, "."), name);
    }
    for (size_t i = 0; i < example_model_names.count; i++)
        strings_add(sources, example_model_names.names[i]);
}

static char *read_example(const char *source, Error *error)
{
    SCOPED_STRINGS Strings known = {0};
    layers_file_examples(&known);
    Names names = names_from_strings("example", &known);
    int position = names_require(&names, source, error);
    if (position < 0)
        return NULL;
    SCOPED char *path =
        xasprintf("examples/%s.layers", known.items[position] + strlen(example_prefix));
    if (!embedded_text(path))
        error_set(error, ERROR_USAGE, "%s is not a list of layers", known.items[position]);
    return xstrdup(embedded_text(path));
}

bool layers_file_read(const char *source, LayerList *layers, Error *error)
{
    SCOPED char *text = strncasecmp(source, example_prefix, strlen(example_prefix)) == 0
                            ? read_example(source, error)
                            : file_read_text(source, LARGEST_FILE_MIB * MEBIBYTE, error);
    return text && layers_file_parse(text, source, layers, error);
}

// Returns whether the line is that of `now`, which may be NULL. If not, only its comment is kept.
static bool update_line(const Line *line, const NamedLayer *now, const char *newline, Text *text)
{
    NamedLayer then = {0};
    bool is_its = now && has_layer(line) && parse_line(line, &then, IGNORE_ERROR) &&
                  strcmp(then.name, now->name) == 0;
    free(then.name);
    const char *kept = has_layer(line) && !is_its
                           ? line->content_end + strspn(line->content_end, " \t")
                           : line->start;
    if (is_its) {
        SCOPED char *spec = spec_format(&now->layer), *old_spec = spec_format(&then.layer);
        if (strcmp(spec, old_spec) != 0) {
            text_printf(text, "%s: %s", now->name, spec);
            kept = line->content_end;
        }
    }
    text_append_bytes(text, kept, (size_t)(line->end - kept));
    if (is_its || !has_layer(line) || kept < line->end)
        text_append(text, newline);
    return is_its;
}

char *layers_file_format(const LayerList *layers, const char *old)
{
    const char *newline = strstr(old, "\r\n") ? "\r\n" : "\n";
    Text text = {0};
    size_t done = 0;
    for (Line line = line_at(old); *line.start; line = line_at(line.next))
        done +=
            update_line(&line, done < layers->count ? &layers->items[done] : NULL, newline, &text);
    for (; done < layers->count; done++) {
        SCOPED char *spec = spec_format(&layers->items[done].layer);
        text_printf(&text, "%s: %s%s", layers->items[done].name, spec, newline);
    }
    return text_take(&text);
}

bool layers_file_write(const char *path, const LayerList *layers, const char *origin, Error *error)
{
    bool in_place = origin && file_is_same(path, origin) && !file_is_stream(path);
    // If it can't be read, it has no comments to lose.
    SCOPED char *old = in_place ? file_read_text(path, LARGEST_FILE_MIB * MEBIBYTE, error) : NULL;
    SCOPED char *text = layers_file_format(layers, old ? old : "");
    return file_write_atomic(path, text, strlen(text), error);
}
