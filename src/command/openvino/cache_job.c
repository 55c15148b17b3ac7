// What the cache commands on OpenVINO's layers share, and the two that only read: lint and lookup.
#include "command/openvino/edit.h"

#include <string.h>

static void release(void *job)
{
    openvino_cache_job_free(job);
}

OvCacheJob *openvino_start_cache_job(ReadJobType type, Workspace *workspace,
                                     const Invocation *invocation, Outcome *outcome, Error *error)
{
    OvCacheJob *job =
        openvino_cache_job_new(workspace->context, invocation_value(invocation, "units"), error);
    type.release = release;
    type.returns_number = true;
    type.needs |= NEEDS_DESCRIBER;
    ReadJob *read_job = job ? read_job_start(type, workspace, invocation, outcome, error) : NULL;
    if (!read_job) {
        openvino_cache_job_free(job);
        return NULL;
    }
    outcome->job->type.uses_device = !job->request.device->profile_path;
    read_job->product = job;
    job->request.cache = read_job->cache;
    return job;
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
    if (!cache ||
        !openvino_find_rows(job, read_job->invocation->arguments.items, 1, read_job->task, error))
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
    if (!openvino_means_row(workspace->context, invocation->arguments.items[0]))
        return rows_run_ordinary(workspace, invocation, outcome, error);
    const char *reader = invocation_value(invocation, "as");
    if (reader && strcmp(reader, cache_reader_names.names[READER_OPENVINO]) != 0)
        return error_set(error, ERROR_USAGE, "only OpenVINO looks up its rows; leave out --as");
    return openvino_start_cache_job((ReadJobType){work_lookup, NEEDS_OPEN_CACHE}, workspace,
                                    invocation, outcome, error);
}
