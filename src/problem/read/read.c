// A problem's file as a whole.
#include "problem/read/reader.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "catalog/source/source.h"

#include <string.h>
#include <sys/stat.h>

enum { VERSION = 1, MOST_BUFFERS = 256, LARGEST_FILE_MIB = 8 };

char *reader_path(const ProblemReader *reader, const char *name)
{
    return *name == '/' ? xstrdup(name) : xasprintf("%s/%s", reader->folder, name);
}

bool reader_constant(const cJSON *item, ScalarValue *value)
{
    if (!cJSON_IsString(item)) {
        *value = cJSON_IsNumber(item) ? item->valuedouble : cJSON_IsTrue(item);
        return cJSON_IsNumber(item) || cJSON_IsBool(item);
    }
    char *end;
    *value = strtold(item->valuestring, &end);
    return end > item->valuestring && !*end;
}

bool reader_check_holds(const ProblemReader *reader, const cJSON *item, ScalarType type,
                        ScalarValue value)
{
    return scalar_holds(type, value) ||
           document_fail(reader->document, item, "%.17Lg is no value of the type %s", value,
                         scalar_type_names.names[type]);
}

static bool name_buffers(ProblemReader *reader)
{
    const Document *document = reader->document;
    if (!document_require(document, document->root, "buffers", cJSON_Object))
        return false;
    json_each (member, json_get(document->root, "buffers")) {
        if (reader->buffer_names.count == MOST_BUFFERS)
            return document_fail(document, member, "more than %d buffers", MOST_BUFFERS);
        if (strings_contain(&reader->buffer_names, member->string))
            return document_fail(document, member, "the buffer is given twice");
        strings_add(&reader->buffer_names, member->string);
    }
    return true;
}

static bool name_variables(ProblemReader *reader)
{
    const Document *document = reader->document;
    const cJSON *sizes = json_get(document->root, "sizes");
    if (!document_expect(document, sizes, cJSON_Object))
        return false;
    if (sizes && (!sizes->child || !cJSON_IsObject(sizes->child)))
        return document_fail(document, sizes->child ? sizes->child : sizes,
                             "expected named sizes, such as {\"small\": {\"n\": 1024}}");
    reader->manifest.variables = sizes ? sizes->child : NULL;
    json_each (member, reader->manifest.variables)
        strings_add(&reader->problem->variables, member->string);
    return true;
}

static bool read_problem(ProblemReader *reader)
{
    static const char *const fields[] = {
        "problem", "summary",     "source",  "options",   "sizes",    "tunables",
        "values",  "constraints", "buffers", "prepare",   "stages",   "reference",
        "flops",   "tolerance",   "bytes",   "untunable", "captured",
    };
    const Document *document = reader->document;
    const cJSON *root = document->root, *version = json_get(root, "problem");
    Problem *problem = reader->problem;
    if (!version || !cJSON_IsNumber(version) || version->valuedouble != VERSION)
        return document_fail(document, version ? version : root,
                             "expected \"problem\": %d, the only version that this release reads",
                             VERSION);
    problem->captured = cJSON_Duplicate(json_get(root, "captured"), true);
    return document_check_fields(document, root, &(Names)NAMES("field", fields)) &&
           manifest_string(&reader->manifest, json_get(root, "summary"), &problem->summary) &&
           manifest_string(&reader->manifest, json_get(root, "untunable"), &problem->untunable) &&
           name_buffers(reader) && name_variables(reader) && reader_programs(reader) &&
           reader_sizes(reader);
}

static Problem *parse(const char *text, const char *path, bool embedded, SharedSources *shared,
                      Error *error)
{
    ProblemReader reader = {.document = &reader.manifest.document,
                            .hash = HASH_START,
                            .shared = shared,
                            .embedded = embedded};
    if (!document_parse(&reader.manifest.document, text, path, error))
        return NULL;
    const char *file = basename(path), *dot = strrchr(file, '.');
    Problem *problem = reader.problem = xcalloc(1, sizeof *problem);
    problem->name = xstrndup(file, dot && dot > file ? (size_t)(dot - file) : strlen(file));
    problem->path = xstrdup(path);
    reader.folder = file_folder_of(path);
    if (!embedded)
        strings_add(&problem->files, path);
    file_log_reads(&problem->files);
    bool ok = read_problem(&reader);
    file_log_reads(NULL);
    document_free(&reader.manifest.document);
    strings_free(&reader.buffer_names);
    free(reader.folder);
    if (ok && reader.source_key) {
        map_set(&shared->positions, reader.source_key, shared->sources.count);
        vector_push(&shared->sources,
                    (SharedSource){problem->program.kernel->source, reader.source_hash});
    }
    free(reader.source_key);
    if (!ok)
        problem_free(problem);
    return ok ? problem : NULL;
}

Problem *problem_parse_sharing(const char *text, const char *path, SharedSources *shared,
                               Error *error)
{
    return parse(text, path, false, shared, error);
}

void shared_sources_free(SharedSources *shared)
{
    map_free(&shared->positions);
    vector_free(&shared->sources);
}

Problem *problem_parse(const char *text, const char *path, Error *error)
{
    return problem_parse_sharing(text, path, NULL, error);
}

// The built-in file behind example:NAME, or NULL. The caller frees it.
static char *example_path(const char *path)
{
    SCOPED char *file = text_starts_with(path, "example:")
                            ? xasprintf("examples/%s.json", strchr(path, ':') + 1)
                            : NULL;
    return file && embedded_text(file) ? xstrdup(file) : NULL;
}

Problem *problem_load(const char *path, Error *error)
{
    SCOPED char *example = example_path(path);
    if (example)
        return parse(embedded_text(example), example, true, NULL, error);
    SCOPED char *text = source_read(path, false, error);
    return text ? problem_parse(text, path, error) : NULL;
}

static bool has_member(const char *text, const char *quoted_name)
{
    for (const char *at = text; (at = strstr(at, quoted_name));) {
        at += strlen(quoted_name);
        if (at[strspn(at, " \t\r\n")] == ':')
            return true;
    }
    return false;
}

// By its text, so that a broken one gets the errors of a problem and not those of a cache, which
// may have a winner under the key "problem".
bool problem_is_file(const char *path)
{
    SCOPED char *example = example_path(path);
    if (example)
        return true;
    struct stat status;
    SCOPED Text content = {0};
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (size_t)status.st_size > LARGEST_FILE_MIB * MEBIBYTE ||
        !file_read(path, LARGEST_FILE_MIB * MEBIBYTE, &content, IGNORE_ERROR))
        return false;
    const char *text = text_skip_bom(text_view(&content));
    return text[strspn(text, " \t\r\n")] == '{' && !has_member(text, "\"version_2\"") &&
           (has_member(text, "\"problem\"") ||
            (has_member(text, "\"buffers\"") && has_member(text, "\"stages\"")));
}
