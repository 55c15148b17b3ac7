// A problem's program and its reference's: their sources and their entries.
#include "problem/read/reader.h"

#include "base/hash.h"
#include "catalog/source/source.h"
#include "problem/plan.h"

#include <string.h>

static bool start_program(ProblemReader *reader, ProblemProgram *program, const cJSON *options)
{
    Kernel *kernel = reader->manifest.kernel = program->kernel = xcalloc(1, sizeof *kernel);
    kernel->name = xstrdup(reader->problem->name);
    kernel->manifest_path = xstrdup(reader->problem->path);
    kernel->is_problem = true;
    kernel->embedded = reader->embedded;
    kernel->tuning = program == &reader->problem->program;
    return manifest_read_space(&reader->manifest) &&
           manifest_string(&reader->manifest, options, &kernel->options);
}

// A macro may make the name, which only the compiler then knows.
static bool may_have_entry(const Kernel *kernel, const char *entry)
{
    bool found = source_mentions(kernel->source, entry) || strstr(kernel->source, "##") ||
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

// All that source_assemble looks at.
static char *source_key(const Kernel *kernel)
{
    Text key = {0};
    text_printf(&key, "%s\n%s\n", kernel->source_path, kernel->options ? kernel->options : "");
    vector_each (stage, &kernel->stages)
        text_printf(&key, "%s\n", stage->options ? stage->options : "");
    vector_each (tunable, &kernel->tunables) {
        if (!tunable->no_macro || tunable->options.count)
            text_printf(&key, "%s\n", tunable->name);
        vector_each (option, &tunable->options)
            text_printf(&key, " %s\n", *option);
    }
    return text_take(&key);
}

static bool assemble(ProblemReader *reader, ProblemProgram *program, uint64_t *hash)
{
    Kernel *kernel = program->kernel;
    SCOPED char *key = reader->shared && kernel->tuning ? source_key(kernel) : NULL;
    size_t position;
    if (key && map_get(&reader->shared->positions, key, &position)) {
        kernel->source = (char *)reader->shared->sources.items[position].text;
        *hash = reader->shared->sources.items[position].hash;
        return program->borrows_source = true;
    }
    if (!source_assemble(kernel, hash, reader->document->error))
        return false;
    if (key) {
        reader->source_key = xstrdup(key);
        reader->source_hash = *hash;
    }
    return true;
}

static bool read_source(ProblemReader *reader, ProblemProgram *program, const cJSON *source)
{
    const Document *document = reader->document;
    Kernel *kernel = program->kernel;
    if (!document_expect(document, source, cJSON_String))
        return false;
    SCOPED char *usual = xasprintf("%s.cl", kernel->name);
    kernel->source_path = reader_path(reader, source ? source->valuestring : usual);
    uint64_t hash;
    if (!assemble(reader, program, &hash))
        return document_locate(document, source ? source : document->root);
    reader->hash = hash_bytes(reader->hash, &hash, sizeof hash);
    return !kernel->defect || document_fail(document, document->root, "%s", kernel->defect);
}

static bool is_stage(const cJSON *reference)
{
    return json_get(reference, "args") || json_get(reference, "global");
}

// Without arguments of its own it borrows those of the problem's only stage.
static bool read_reference_stage(ProblemReader *reader, cJSON *item)
{
    const cJSON *stage = json_get(reader->document->root, "stages")->child;
    bool borrows = !json_get(item, "args") && !stage->next;
    if (borrows)
        cJSON_AddItemReferenceToObject(item, "args", json_get(stage, "args"));
    bool ok = reader_stage(reader, &reader->problem->reference, item, false, true);
    if (borrows)
        cJSON_DeleteItemFromObjectCaseSensitive(item, "args");
    return ok;
}

// Without stages of its own it has the problem's, in another source or with another entry.
static bool read_reference_stages(ProblemReader *reader, const cJSON *item, const cJSON *entry)
{
    static const char *const fields[] = {"source", "options", "prepare", "stages", "entry"};
    const Document *document = reader->document;
    ProblemProgram *program = &reader->problem->reference;
    if (cJSON_IsArray(item))
        return reader_stage_list(reader, program, item, false);
    if (is_stage(item))
        return read_reference_stage(reader, (cJSON *)item);
    bool has_stages = json_get(item, "stages");
    if (!cJSON_IsString(item) &&
        !document_check_fields(document, item,
                               &(Names){"field", fields, COUNT_OF(fields) - has_stages}))
        return false;
    if (!document_expect(document, entry, cJSON_String) ||
        !reader_stages(reader, program, has_stages ? item : document->root))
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
    const cJSON *options = is_stage(item) ? NULL : json_get(item, "options");
    if (cJSON_IsString(item))
        *(text_ends_with(item->valuestring, ".cl") ? &source : &entry) = item;
    ProblemProgram *program = &reader->problem->reference;
    return start_program(reader, program, options ? options : json_get(root, "options")) &&
           read_reference_stages(reader, item, entry) &&
           read_source(reader, program, source ? source : json_get(root, "source")) &&
           check_entry(reader, program->kernel, entry) &&
           check_entries(reader, program->kernel,
                         cJSON_IsArray(item) ? item : json_get(item, "stages"));
}

bool reader_programs(ProblemReader *reader)
{
    const cJSON *root = reader->document->root, *reference = json_get(root, "reference");
    ProblemProgram *program = &reader->problem->program;
    return start_program(reader, program, json_get(root, "options")) &&
           reader_stages(reader, program, root) &&
           read_source(reader, program, json_get(root, "source")) &&
           check_entries(reader, program->kernel, json_get(root, "prepare")) &&
           check_entries(reader, program->kernel, json_get(root, "stages")) &&
           (!reference || read_reference(reader, reference));
}
