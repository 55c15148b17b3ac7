// What the cache commands on OpenVINO's layers share, and the two that only read: lint and lookup.
#include "command/openvino/edit.h"

#include "context/edit/editor.h"
#include "context/rows.h"

#include <string.h>

// A row's number is short, and a hash is 64 bits.
enum { MOST_ROW_DIGITS = 9 };

bool openvino_means_row(const Workspace *workspace, const char *argument)
{
    const NetworkSettings *settings;
    if (!argument || !context_open_model(workspace->context, &settings))
        return false;
    size_t digits = strspn(argument, "0123456789");
    return strings_contain(context_row_names(workspace->context), argument) ||
           !(strchr(argument, ';') || strstr(argument, " in=") ||
             (digits > MOST_ROW_DIGITS && !argument[digits]));
}

static void release(void *product)
{
    SCOPED OvCacheJob *job = product;
    compilation_release(job->compilation);
    openvino_guarded_free(&job->guarded);
    openvino_edit_free(&job->edit);
    strings_free(&job->names);
}

OvCacheJob *openvino_start_cache_job(ReadJobType type, Workspace *workspace,
                                     const Invocation *invocation, Outcome *outcome, Error *error)
{
    Context *context = workspace->context;
    OvCompilation *compilation =
        context->mode == TUNING_DISABLED ? NULL : compilation_retain(context_compilation(context));
    int64_t units;
    type.release = release;
    type.returns_number = true;
    type.needs |= NEEDS_DESCRIBER;
    ReadJob *read_job = NULL;
    if ((!compilation && !(compilation = context_new_compilation(context, NULL, error))) ||
        !context_units(context, invocation_value(invocation, "units"), &units, error) ||
        !(read_job = read_job_start(type, workspace, invocation, outcome, error))) {
        compilation_release(compilation);
        return NULL;
    }
    outcome->job->type.uses_device = !compilation->request.device->profile_path;
    OvCacheJob *job = read_job->product = xmalloc(sizeof *job);
    *job = (OvCacheJob){compilation, compilation->request, .units = units};
    job->request.cache = read_job->cache;
    job->request.inferences = 0;
    return job;
}

bool openvino_find_rows(ReadJob *read_job, size_t count, Error *error)
{
    OvCacheJob *job = read_job->product;
    task_report(read_job->task, -1, -1, "compiling with OpenVINO %s",
                job->request.installation->version);
    if (!job->compilation->compiled &&
        !openvino_compile_guarded(&job->request, &(Wait){read_job->task}, &job->guarded, error))
        return false;
    job->before = job->guarded.compiled ? job->guarded.compiled : job->compilation->compiled;
    SCOPED_STRINGS Strings all = {0};
    vector_each (layer, &job->before->layers)
        strings_add(&all, layer->name);
    for (size_t i = 0, position; i < count; i++) {
        if (!rows_find(&all, read_job->invocation->arguments.items[i], &position, error))
            return false;
        strings_add(&job->names, all.items[position]);
    }
    return true;
}

static bool work_lint(ReadJob *read_job, Error *error)
{
    OvCacheJob *job = read_job->product;
    job->request.cache = read_job->cache;
    const Describer *describer = &read_job->describer;
    Findings findings =
        cache_check_lint(&describer->cache_check, read_job->cache, describer->key_names);
    task_report(read_job->task, -1, -1, "asking OpenVINO %s", job->request.installation->version);
    size_t checked;
    bool ok = openvino_lint(&job->request, &(Wait){read_job->task}, &findings, &checked, error) &&
              read_job_report_findings(read_job, &findings, error);
    findings_free(&findings);
    json_add_integer(read_job->outcome->data, "layers_checked", (int64_t)checked);
    outcome_note(read_job->outcome, "OpenVINO %s looks up %zu of this model's layers in the cache.",
                 job->request.installation->version, checked);
    return ok;
}

bool openvino_cache_lint(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                         Error *error)
{
    const NetworkSettings *settings;
    if (!context_open_model(workspace->context, &settings))
        return rows_run_ordinary(workspace, invocation, outcome, error);
    return openvino_start_cache_job((ReadJobType){work_lint, NEEDS_FILE}, workspace, invocation,
                                    outcome, error);
}

static bool work_lookup(ReadJob *read_job, Error *error)
{
    OvCacheJob *job = read_job->product;
    Outcome *outcome = read_job->outcome;
    const char *path = invocation_argument(read_job->invocation, 1);
    SCOPED_CACHE Cache *cache =
        path ? cache_read(path, false, error) : cache_retain(read_job->cache);
    if (!cache || !openvino_find_rows(read_job, 1, error))
        return false;
    const OvLayer *layer = openvino_layer_named(job->before, job->names.items[0]);
    Lookup lookup = openvino_lookup(cache, layer, job->units);
    json_add_string(outcome->data, "file", path ? path : read_job->path);
    json_add_string(outcome->data, "layer", layer->name);
    rows_add_lookup(&(LookupQuery){cache, READER_OPENVINO, job->units, read_job->describer, outcome,
                                   openvino_cache_use_reason(layer->cache_use)},
                    &lookup);
    const CacheEntry *entry = lookup.winner ? lookup.winner->entry : NULL;
    bool was_compiled = !path && job->units == job->request.device->compute_units;
    if (was_compiled)
        json_add_string(outcome->data, "entry",
                        openvino_entry_state_names.names[layer->entry.state]);
    if (entry && was_compiled && (!entry->kernel || job->guarded.failure))
        outcome_note(outcome, "The plugin crashes or misreads this cache: see `cache lint`.");
    else if (entry && was_compiled)
        outcome_note(outcome, "The plugin %s it, and runs %s with %s.",
                     layer->entry.state == OV_ENTRY_OBEYED ? "obeys" : "ignores", layer->kernel,
                     layer->config);
    lookup_free(&lookup);
    return true;
}

bool openvino_cache_lookup(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                           Error *error)
{
    if (!openvino_means_row(workspace, invocation->arguments.items[0]))
        return rows_run_ordinary(workspace, invocation, outcome, error);
    const char *reader = invocation_value(invocation, "as");
    if (reader && strcmp(reader, cache_reader_names.names[READER_OPENVINO]) != 0)
        return error_set(error, ERROR_USAGE, "only OpenVINO looks up its rows; leave out --as");
    return openvino_start_cache_job((ReadJobType){work_lookup, NEEDS_OPEN_CACHE}, workspace,
                                    invocation, outcome, error);
}
