// A manifest's scratch buffers and stages.
#include "catalog/manifest/manifest.h"

static bool read_buffers(Manifest *manifest)
{
    static const char *const layer_buffers[BUFFER_SCRATCH] = {
        "input",  "input2", "input3",  "input4", "input5", "input6",
        "input7", "input8", "weights", "bias",   "scales", "output"};
    const Document *document = &manifest->document;
    Kernel *kernel = manifest->kernel;
    for (size_t i = 0; i < COUNT_OF(layer_buffers); i++)
        strings_add(&kernel->buffer_names, layer_buffers[i]);

    const cJSON *scratch = json_get(document->root, "scratch");
    if (!document_expect(document, scratch, cJSON_Object))
        return false;
    json_each (member, scratch) {
        Expression *bytes = NULL;
        if (kernel->scratch_bytes.count == MAX_SCRATCH)
            return document_fail(document, member, "more than %d scratch buffers", MAX_SCRATCH);
        if (!manifest_check_name(manifest, member, &kernel->buffer_names) ||
            !manifest_expression(manifest, member, &bytes))
            return false;
        strings_add(&kernel->buffer_names, member->string);
        vector_push(&kernel->scratch_bytes, bytes);
    }
    return true;
}

static bool read_arguments(Manifest *manifest, const cJSON *list, Stage *stage)
{
    Names buffers = names_from_strings("argument", &manifest->kernel->buffer_names);
    json_each (item, list) {
        int buffer = 0;
        if (!document_name(&manifest->document, item, &buffers, &buffer))
            return false;
        // Otherwise a kernel could move its real work out of the timed stages.
        if (stage->prepares && (buffer < BUFFER_WEIGHTS || buffer == BUFFER_OUTPUT))
            return document_fail(
                &manifest->document, item,
                "a prepare stage isn't timed, so it can't take an input or the output");
        vector_push(&stage->arguments, buffer);
    }
    return true;
}

static bool read_sizes(Manifest *manifest, const cJSON *list, int dimensions, Expression **sizes)
{
    if (!document_expect(&manifest->document, list, cJSON_Array))
        return false;
    if (list && cJSON_GetArraySize(list) != dimensions)
        return document_fail(&manifest->document, list, "expected %d sizes, as in 'global'",
                             dimensions);
    json_each (item, list)
        if (!manifest_expression(manifest, item, sizes++))
            return false;
    return true;
}

bool manifest_read_launch(Manifest *manifest, const cJSON *item, Stage *stage)
{
    const Document *document = &manifest->document;
    if (!document_require(document, item, "entry", cJSON_String) ||
        !document_require(document, item, "args", cJSON_Array) ||
        !document_require(document, item, "global", cJSON_Array))
        return false;
    const cJSON *global = json_get(item, "global");
    stage->dimensions = cJSON_GetArraySize(global);
    if (stage->dimensions < 1 || stage->dimensions > (int)COUNT_OF(stage->global))
        return document_fail(document, global, "expected one to three sizes");
    return manifest_string(manifest, json_get(item, "entry"), &stage->entry) &&
           manifest_string(manifest, json_get(item, "options"), &stage->options) &&
           read_sizes(manifest, global, stage->dimensions, stage->global) &&
           read_sizes(manifest, json_get(item, "local"), stage->dimensions, stage->local) &&
           read_sizes(manifest, json_get(item, "offset"), stage->dimensions, stage->offset) &&
           manifest_expression(manifest, json_get(item, "local_memory"), &stage->local_memory) &&
           manifest_expression(manifest, json_get(item, "when"), &stage->when);
}

static bool read_stage(Manifest *manifest, const cJSON *item, Stage *stage)
{
    static const char *const fields[] = {"entry",        "args",    "global", "local",
                                         "local_memory", "options", "when"};
    return document_check_fields(&manifest->document, item, &(Names)NAMES("field", fields)) &&
           manifest_read_launch(manifest, item, stage) &&
           read_arguments(manifest, json_get(item, "args"), stage);
}

static bool read_stage_list(Manifest *manifest, const cJSON *list, bool prepares)
{
    if (!document_expect(&manifest->document, list, cJSON_Array))
        return false;
    json_each (item, list) {
        if (manifest->kernel->stages.count == MOST_STAGES)
            return document_fail(&manifest->document, item, "more than %d stages", MOST_STAGES);
        vector_push(&manifest->kernel->stages, (Stage){.prepares = prepares});
        if (!read_stage(manifest, item, vector_last(&manifest->kernel->stages)))
            return false;
    }
    return true;
}

bool manifest_read_stages(Manifest *manifest)
{
    const Document *document = &manifest->document;
    const cJSON *prepare = json_get(document->root, "prepare");
    const cJSON *stages = json_get(document->root, "stages");
    if (!read_buffers(manifest) || !read_stage_list(manifest, prepare, true) ||
        !read_stage_list(manifest, stages, false))
        return false;
    if ((prepare || stages) && cJSON_GetArraySize(stages) == 0)
        return document_fail(document, stages ? stages : prepare,
                             "expected at least one timed stage");
    return true;
}
