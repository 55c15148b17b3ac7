#include "catalog/source/source.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/lookalike.h"
#include "catalog/source/assembly.h"
#include "catalog/source/code_hash.h"
#include "catalog/source/directive.h"

#include <stdio.h>
#include <string.h>

enum { LARGEST_FILE_MIB = 8, MOST_FILE_MACROS = 4096 };

typedef struct {
    const SourceFile *file;
    DirectiveReader reader;
    size_t number, directives; // so far
    char *tested;              // the macro of the #ifndef just before, or NULL
} FileProgress;

char *source_read(const char *path, bool embedded, Error *error)
{
    if (!embedded)
        return file_read_text(path, LARGEST_FILE_MIB * MEBIBYTE, error);
    const char *text = embedded_text(path);
    if (!text)
        error_set(error, ERROR_INPUT, "there is no built-in file %s", path);
    return xstrdup(text);
}

// A user's stored fingerprints cover every byte. Of a built-in kernel only the code counts, so that
// an edit to a shared file stales few records.
static bool hashes_text(const Assembly *assembly)
{
    return !assembly->repeating && !assembly->kernel->embedded;
}

void assembly_append(Assembly *assembly, const char *format, ...)
{
    size_t start = assembly->text.length;
    text_printf_arguments(&assembly->text, format);
    if (hashes_text(assembly))
        assembly->hash = hash_string(assembly->hash, text_view(&assembly->text) + start);
}

// The line of the file counts for the fingerprint, and the compiler gets `passed_on`.
static void copy_line(Assembly *assembly, const char *line, const char *passed_on)
{
    text_append(&assembly->text, passed_on);
    text_append(&assembly->text, "\n");
    if (hashes_text(assembly))
        assembly->hash = hash_string(hash_string(assembly->hash, line), "\n");
}

void assembly_open_branch(Assembly *assembly)
{
    vector_push(&assembly->branches, ++assembly->branch_count);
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

// The bare name, so that moving a kernel's folder changes neither program nor fingerprint.
static char *line_mark(const FileProgress *reading)
{
    return xasprintf("#line %zu \"%s\"\n", reading->number + 1, basename(reading->file->path));
}

static void append_line_mark(Assembly *assembly, const FileProgress *reading)
{
    SCOPED char *mark = line_mark(reading);
    assembly_append(assembly, "%s", mark);
}

// An #include may name it later, and then has to know whether the compiler came this way.
static void note_file_macro(Assembly *assembly, const FileProgress *reading, const char *macro,
                            const char *value)
{
    if ((*value != '"' && *value != '<') || reading->reader.continued ||
        reading->reader.in_comment || assembly->options.count >= MOST_FILE_MACROS)
        return;
    size_t number = assembly->options.count;
    SCOPED char *mark = line_mark(reading);
    text_printf(&assembly->text, "#define TUNESCOPE_MACRO_%zu\n%s", number, mark);
    vector_push(&assembly->options,
                (IncludeOption){xstrdup(macro), xstrdup(value),
                                xasprintf("defined TUNESCOPE_MACRO_%zu", number)});
}

static bool is_conditional(const Assembly *assembly)
{
    return assembly->branches.count && *vector_last(&assembly->branches);
}

// The caller frees it.
static char *defined_macro(const FileProgress *reading)
{
    const char *rest = reading->reader.rest;
    return xstrndup(rest, directive_name_length(rest));
}

// Otherwise every configuration would be the same program, and noise would pick the winner.
static bool protect_tunables(Assembly *assembly, const FileProgress *reading)
{
    SCOPED char *macro = defined_macro(reading);
    vector_each (tunable, &assembly->kernel->tunables)
        if (assembly->kernel->tuning && !tunable->no_macro && !is_conditional(assembly) &&
            strcmp(tunable->name, macro) == 0)
            return error_set(assembly->error, ERROR_INPUT,
                             "this #define overrides the tunable %s: put it inside #ifndef %s",
                             macro, macro);
    return true;
}

// Before a #define of a built-in file. Inside an #if, only the compiler knows whether it counts.
static bool protect_locals(Assembly *assembly, const FileProgress *reading)
{
    if (assembly->kernel->is_problem)
        return protect_tunables(assembly, reading);
    if (!reading->file->embedded || assembly->kernel->embedded)
        return true;
    SCOPED char *macro = defined_macro(reading);
    Names locals = names_from_strings("name", &assembly->kernel->local_names);
    int local = strpbrk(macro, "abcdefghijklmnopqrstuvwxyz") ? -1 : names_find(&locals, macro);
    if (local >= 0)
        error_set(assembly->error, ERROR_INPUT,
                  "the built-in macro %s would override \"%s\": give that another name", macro,
                  locals.names[local]);
    if (local >= 0 && is_conditional(assembly))
        text_printf(&assembly->text, "#error %s\n#line %zu\n", assembly->error->message,
                    reading->number);
    return local < 0 || is_conditional(assembly);
}

static void follow_definition(Assembly *assembly, const FileProgress *reading)
{
    SCOPED char *macro = defined_macro(reading);
    const char *value = reading->reader.rest + strlen(macro);
    // An include guard is no real condition.
    size_t depth = assembly->branches.count;
    if (text_equal(reading->tested, macro) && reading->directives == 2 && depth && !*value)
        assembly->branches.items[depth - 1] = depth > 1 ? assembly->branches.items[depth - 2] : 0;
    note_file_macro(assembly, reading, macro, value + strspn(value, " \t"));
}

static void follow_directive(Assembly *assembly, FileProgress *reading)
{
    const char *word = reading->reader.word;
    if (!*word)
        return;
    reading->directives++;
    if (strcmp(word, "define") == 0)
        follow_definition(assembly, reading);
    bool continues_if = strcmp(word, "else") == 0 || text_starts_with(word, "elif");
    if ((continues_if || strcmp(word, "endif") == 0) && assembly->branches.count)
        assembly->branches.count--;
    if (continues_if || text_starts_with(word, "if"))
        assembly_open_branch(assembly);
    free(reading->tested);
    reading->tested = strcmp(word, "ifndef") == 0 ? xstrdup(reading->reader.rest) : NULL;
}

// The driver may have a header of its own, and another compiler's branch need not be complete.
static bool leave_to_driver(Assembly *assembly, const FileProgress *reading, const char *target)
{
    if (*target == '<' || is_conditional(assembly))
        return true;
    SCOPED char *folder = file_folder_of(reading->file->path);
    return error_set(assembly->error, ERROR_INPUT,
                     "can't include %s: it is neither in %s, nor built in, nor in a folder of -I",
                     target, folder);
}

// A line #include "FILE" counts even in a comment, since stored fingerprints cover that file.
static bool append_commented_line(Assembly *assembly, const FileProgress *reading, const char *line)
{
    int start = 0, end = 0;
    (void)sscanf(line, " # include %n\"%*[^\"]\"%n", &start, &end);
    IncludeResult result = INCLUDE_NOT_FOUND;
    size_t length = assembly->text.length, depth = assembly->branches.count;
    if (end && reading->file->quoted_only) {
        assembly_open_branch(assembly);
        if ((result = assembly_include(assembly, reading->file, line + start)) == INCLUDE_DONE)
            append_line_mark(assembly, reading);
        assembly->branches.count =
            depth < assembly->branches.count ? depth : assembly->branches.count;
        assembly->text.data[assembly->text.length = length] = '\0';
    }
    if (result == INCLUDE_DONE)
        text_printf(&assembly->text, "%s\n", line);
    else
        copy_line(assembly, line, line);
    return result != INCLUDE_FAILED;
}

static bool append_line(Assembly *assembly, FileProgress *reading, const char *line)
{
    DirectiveReader *reader = &reading->reader;
    bool in_comment = reader->in_comment;
    directive_read(reader, line);
    if (in_comment && !*reader->word)
        return append_commented_line(assembly, reading, line);
    if (strcmp(reader->word, "define") == 0 && !protect_locals(assembly, reading))
        return false;
    if (strcmp(reader->word, "include") != 0) {
        // A compiler warns of it in the one file that it gets.
        bool needless = directive_is_pragma_once(reader) && !in_comment && !reader->in_comment;
        copy_line(assembly, line, needless ? "" : line);
        follow_directive(assembly, reading);
        return true;
    }
    text_append(&assembly->text, in_comment ? "*/\n" : "");
    IncludeResult result = assembly_include(assembly, reading->file, reader->rest);
    if (result == INCLUDE_NOT_FOUND) {
        text_append(&assembly->text, in_comment ? "/*" : "");
        copy_line(assembly, line, line);
        return leave_to_driver(assembly, reading, reader->rest);
    }
    append_line_mark(assembly, reading);
    text_append(&assembly->text, reader->in_comment ? "/*" : "");
    return result == INCLUDE_DONE;
}

bool assembly_append_file(Assembly *assembly, const SourceFile *file, const char *content)
{
    FileProgress reading = {file};
    append_line_mark(assembly, &reading);
    SCOPED char *copy = xstrdup(content);
    bool ok = true;
    for (char *rest = copy; rest && *rest && ok;) {
        char *line = strsep(&rest, "\n");
        reading.number++;
        ok = trim_line(line, assembly->error) && append_line(assembly, &reading, line);
    }
    directive_reader_free(&reading.reader);
    free(reading.tested);
    return ok || error_prefix(assembly->error, "%s:%zu", file->path, reading.number);
}

// An unchanged copy of a built-in kernel shares its records.
static bool copies_built_in(const Assembly *assembly, const char *content)
{
    vector_each (inclusion, &assembly->inclusions)
        if (!inclusion->embedded)
            return false;
    const Kernel *kernel = assembly->kernel;
    for (const EmbeddedFile *file = embedded_files; file->path && !kernel->is_problem; file++)
        if (strcmp(file->text, content) == 0)
            return text_starts_with(file->path, "kernels/");
    return false;
}

bool source_assemble(Kernel *kernel, uint64_t *hash, Error *error)
{
    Assembly assembly = {kernel, include_options_of(kernel), .hash = HASH_START, .error = error};
    SourceFile file = {kernel->source_path, kernel->embedded, .quoted_only = !kernel->is_problem};
    SCOPED char *content = source_read(file.path, file.embedded, error);
    if (content && assembly_append_file(&assembly, &file, content))
        kernel->source = text_take(&assembly.text);
    bool is_built_in = kernel->source && (kernel->embedded || copies_built_in(&assembly, content));
    *hash = is_built_in ? code_hash(kernel->source, kernel->kinds) : assembly.hash;
    text_free(&assembly.text);
    include_options_free(&assembly.options);
    vector_each (inclusion, &assembly.inclusions) {
        free(inclusion->name);
        free(inclusion->path);
    }
    vector_free(&assembly.inclusions);
    vector_free(&assembly.branches);
    return kernel->source != NULL;
}
