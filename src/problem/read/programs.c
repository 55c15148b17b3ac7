// A problem's program and its reference's: their source, their options and their stages.
#include "problem/read/reader.h"

#include "base/hash.h"
#include "catalog/source/source.h"

#include <string.h>

// "-DW={w}" has the value of w, and {{ is a brace.
static bool read_options(ProblemReader *reader, const cJSON *item, ProblemStage *stage)
{
    Names locals = names_from_strings("value", &reader->manifest.kernel->local_names);
    for (const char *at = item ? item->valuestring : ""; *at;) {
        size_t plain = strcspn(at, "{");
        bool is_brace = text_starts_with(at + plain, "{{");
        vector_push(&stage->options, (OptionsPart){xstrndup(at, plain + is_brace)});
        at += plain + (is_brace ? 2 : 0);
        if (is_brace || !*at)
            continue;
        size_t length = strcspn(++at, "}");
        if (!at[length])
            return document_fail(reader->document, item, "a { has no }; write {{ for a brace");
        SCOPED char *text = xstrndup(at, length);
        Expression **expression = &vector_last(&stage->options)->expression;
        if (!(*expression = expression_parse_for_problem(text, &locals, reader->document->error)))
            return document_locate(reader->document, item);
        at += length + 1;
    }
    return true;
}

static bool read_stage(ProblemReader *reader, ProblemProgram *program, const cJSON *item,
                       bool prepares, bool has_source)
{
    static const char *const fields[] = {"entry",        "args",   "global",       "local",
                                         "local_memory", "offset", "round_global", "options",
                                         "when",         "source"};
    const Document *document = reader->document;
    if (program->stages.count == MOST_STAGES)
        return document_fail(document, item, "more than %d stages", MOST_STAGES);
    vector_push(&program->kernel->stages, (Stage){.prepares = prepares});
    vector_push(&program->stages, (ProblemStage){0});
    Stage *stage = vector_last(&program->kernel->stages);
    stage->exact_global = cJSON_IsFalse(json_get(item, "round_global"));
    return document_check_fields(document, item,
                                 &(Names){"field", fields, COUNT_OF(fields) - !has_source}) &&
           document_expect(document, json_get(item, "round_global"), cJSON_True) &&
           manifest_read_launch(&reader->manifest, item, stage) &&
           read_options(reader, json_get(item, "options"), vector_last(&program->stages)) &&
           reader_arguments(reader, json_get(item, "args"), vector_last(&program->stages));
}

static bool read_stage_list(ProblemReader *reader, ProblemProgram *program, const cJSON *list,
                            bool prepares)
{
    if (!document_expect(reader->document, list, cJSON_Array))
        return false;
    json_each (item, list)
        if (!read_stage(reader, program, item, prepares, false))
            return false;
    return prepares || list->child ||
           document_fail(reader->document, list, "expected at least one stage");
}

static bool read_stages(ProblemReader *reader, ProblemProgram *program, const cJSON *owner)
{
    return document_require(reader->document, owner, "stages", cJSON_Array) &&
           read_stage_list(reader, program, json_get(owner, "prepare"), true) &&
           read_stage_list(reader, program, json_get(owner, "stages"), false);
}

static bool start_program(ProblemReader *reader, ProblemProgram *program, const cJSON *options)
{
    Kernel *kernel = reader->manifest.kernel = program->kernel = xcalloc(1, sizeof *kernel);
    kernel->name = xstrdup(reader->problem->name);
    kernel->manifest_path = xstrdup(reader->problem->path);
    kernel->is_problem = true;
    kernel->tuning = program == &reader->problem->program;
    return manifest_read_space(&reader->manifest) &&
           manifest_string(&reader->manifest, options, &kernel->options);
}

// A macro may make the name, which only the compiler then knows.
static bool may_have_entry(const Kernel *kernel, const char *entry)
{
    bool found = strstr(kernel->source, entry) || strstr(kernel->source, "##") ||
                 (kernel->options && strstr(kernel->options, entry));
    vector_each (stage, &kernel->stages)
        found = found || (stage->options && strstr(stage->options, entry));
    vector_each (tunable, &kernel->tunables)
        found = found || tunable->options.count || strings_contain(&tunable->spellings, entry);
    return found;
}

static bool check_entry(ProblemReader *reader, const Kernel *kernel, const cJSON *entry)
{
    return !cJSON_IsString(entry) || may_have_entry(kernel, entry->valuestring) ||
           document_fail(reader->document, entry, "%s has no kernel named '%s'",
                         kernel->source_path, entry->valuestring);
}

static bool check_entries(ProblemReader *reader, const Kernel *kernel, const cJSON *list)
{
    json_each (stage, list)
        if (!check_entry(reader, kernel, json_get(stage, "entry")))
            return false;
    return true;
}

static bool read_source(ProblemReader *reader, Kernel *kernel, const cJSON *source)
{
    const Document *document = reader->document;
    if (!document_expect(document, source, cJSON_String))
        return false;
    SCOPED char *usual = xasprintf("%s.cl", kernel->name);
    kernel->source_path = reader_path(reader, source ? source->valuestring : usual);
    uint64_t hash;
    if (!source_assemble(kernel, &hash, document->error))
        return document_locate(document, source ? source : document->root);
    reader->hash = hash_bytes(reader->hash, &hash, sizeof hash);
    return !kernel->defect || document_fail(document, document->root, "%s", kernel->defect);
}

// Without stages of its own it has the problem's, in another source or with another entry.
static bool read_reference_stages(ProblemReader *reader, const cJSON *item, const cJSON *entry)
{
    static const char *const fields[] = {"source", "options", "prepare", "stages", "entry"};
    const Document *document = reader->document;
    ProblemProgram *program = &reader->problem->reference;
    if (cJSON_IsArray(item))
        return read_stage_list(reader, program, item, false);
    if (json_get(item, "args") || json_get(item, "global"))
        return read_stage(reader, program, item, false, true);
    bool has_stages = json_get(item, "stages");
    if (!cJSON_IsString(item) &&
        !document_check_fields(document, item,
                               &(Names){"field", fields, COUNT_OF(fields) - has_stages}))
        return false;
    if (!document_expect(document, entry, cJSON_String) ||
        !read_stages(reader, program, has_stages ? item : document->root))
        return false;
    if (!entry)
        return true;
    if (program->stages.count > 1)
        return document_fail(document, entry,
                             "the problem has several stages, so give the "
                             "reference its 'args' and 'global', or 'stages'");
    free(program->kernel->stages.items->entry);
    program->kernel->stages.items->entry = xstrdup(entry->valuestring);
    return true;
}

static bool read_reference(ProblemReader *reader, const cJSON *item)
{
    const cJSON *root = reader->document->root;
    const cJSON *source = json_get(item, "source"), *entry = json_get(item, "entry");
    const cJSON *options = json_get(item, "args") ? NULL : json_get(item, "options");
    if (cJSON_IsString(item))
        *(text_ends_with(item->valuestring, ".cl") ? &source : &entry) = item;
    ProblemProgram *program = &reader->problem->reference;
    return start_program(reader, program, options ? options : json_get(root, "options")) &&
           read_reference_stages(reader, item, entry) &&
           read_source(reader, program->kernel, source ? source : json_get(root, "source")) &&
           check_entry(reader, program->kernel, entry) &&
           check_entries(reader, program->kernel,
                         cJSON_IsArray(item) ? item : json_get(item, "stages"));
}

bool reader_programs(ProblemReader *reader)
{
    const cJSON *root = reader->document->root, *reference = json_get(root, "reference");
    ProblemProgram *program = &reader->problem->program;
    return start_program(reader, program, json_get(root, "options")) &&
           read_stages(reader, program, root) &&
           read_source(reader, program->kernel, json_get(root, "source")) &&
           check_entries(reader, program->kernel, json_get(root, "prepare")) &&
           check_entries(reader, program->kernel, json_get(root, "stages")) &&
           (!reference || read_reference(reader, reference));
}
