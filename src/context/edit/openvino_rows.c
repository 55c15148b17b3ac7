#include "context/edit/openvino_rows.h"

#include "context/edit/editor.h"
#include "context/rows.h"

#include <string.h>

// A row's number is short, and a hash is 64 bits.
enum { MOST_ROW_DIGITS = 9 };

bool openvino_means_row(const Context *context, const char *argument)
{
    const NetworkSettings *settings;
    if (!argument || !context_open_model(context, &settings))
        return false;
    size_t digits = strspn(argument, "0123456789");
    return strings_contain(context_row_names(context), argument) ||
           !(strchr(argument, ';') || strstr(argument, " in=") ||
             (digits > MOST_ROW_DIGITS && !argument[digits]));
}

OvCacheJob *openvino_cache_job_new(Context *context, const char *units, Error *error)
{
    OvCompilation *compilation =
        context->mode == TUNING_DISABLED ? NULL : compilation_retain(context_compilation(context));
    if (!compilation && !(compilation = context_new_compilation(context, NULL, error)))
        return NULL;
    OvCacheJob *job = xmalloc(sizeof *job);
    *job = (OvCacheJob){compilation, compilation->request};
    job->request.inferences = 0;
    if (context_units(context, units, &job->units, error))
        return job;
    openvino_cache_job_free(job);
    return NULL;
}

void openvino_cache_job_free(OvCacheJob *job)
{
    if (!job)
        return;
    compilation_release(job->compilation);
    openvino_guarded_free(&job->guarded);
    openvino_edit_free(&job->edit);
    strings_free(&job->names);
    free(job);
}

bool openvino_find_rows(OvCacheJob *job, char *const *rows, size_t count, Task *task, Error *error)
{
    task_report(task, -1, -1, "compiling with OpenVINO %s", job->request.installation->version);
    if (!job->compilation->compiled &&
        !openvino_compile_guarded(&job->request, &(Wait){task}, &job->guarded, error))
        return false;
    job->before = job->guarded.compiled ? job->guarded.compiled : job->compilation->compiled;
    SCOPED_STRINGS Strings all = {0};
    vector_each (layer, &job->before->layers)
        strings_add(&all, layer->name);
    for (size_t i = 0, position; i < count; i++) {
        if (!rows_find(&all, rows[i], &position, error))
            return false;
        strings_add(&job->names, all.items[position]);
    }
    return true;
}

bool openvino_edit_touches(const OvCacheJob *job, const OvLayer *after, const OvLayer *before)
{
    vector_each (name, &job->names) {
        const char *key = openvino_layer_named(job->before, *name)->key;
        if (key && after->key && strcmp(key, after->key) == 0)
            return true;
    }
    return !before || strcmp(before->kernel, after->kernel) != 0 ||
           strcmp(before->config, after->config) != 0;
}

size_t openvino_count_lost_entries(const OvCacheJob *job)
{
    SCOPED_CACHE Cache *own = cache_read(job->request.installation->cache, true, IGNORE_ERROR);
    size_t lost = 0;
    vector_each (layer, &job->before->layers)
        lost += openvino_find_entry(own, layer, job->units) &&
                !openvino_find_entry(job->edit.edited, layer, job->units);
    return lost;
}
