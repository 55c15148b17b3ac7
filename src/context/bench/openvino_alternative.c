// Timing OpenVINO's layers with another kernel or index than the cache gives them.
#include "context/bench/openvino_internal.h"

#include "openvino/outputs.h"
#include "openvino/set_entry.h"

#include <inttypes.h>
#include <string.h>

void ov_bench_fail_row(OvBenchRow *row, const char *status, const char *reason)
{
    if (row->timed)
        *row = (OvBenchRow){row->layer, NULL, status, xstrdup(reason), row->spec, row->index};
}

static const char *wanted_kernel(const OvBench *job, const OvBenchRow *row)
{
    return job->request.kernel ? job->request.kernel : row->layer->kernel;
}

// The rows get the alternative, and other layers keep the entries that they obey.
Cache *ov_bench_alternative_cache(const OvBench *job, int64_t index)
{
    SCOPED VECTOR(OvChoice) choices = {0};
    SCOPED_WITH(map_free) Map taken = {0};
    size_t rows = job->rows.count;
    const OvCompiled *compiled = job->compilation->compiled;
    for (size_t i = 0; i < rows + compiled->layers.count; i++) {
        const OvLayer *layer =
            i < rows ? job->rows.items[i].layer : &compiled->layers.items[i - rows];
        if (!layer->key || map_get(&taken, layer->key, NULL) ||
            (i >= rows && layer->entry.state != OV_ENTRY_OBEYED))
            continue;
        map_set(&taken, layer->key, 0);
        vector_push(&choices,
                    (OvChoice){layer->kind, layer->key,
                               i < rows ? wanted_kernel(job, &job->rows.items[i]) : layer->kernel,
                               i < rows ? index : layer->entry.index});
    }
    return openvino_cache_of(choices.items, choices.count,
                             job->compilation->request.device->compute_units);
}

const OvCompiled *ov_bench_compile(OvBench *job, const OvRequest *request, Task *task, Error *error)
{
    OvCompiled *compiled = openvino_compile(request, &(Wait){task}, error);
    if (compiled)
        vector_push(&job->further, compiled);
    return compiled;
}

// Compiles the rows' kernels with their default configurations, and runs them on other inputs. That
// shows an index without effect, and outputs that couldn't show a wrong kernel.
static bool note_doubts(OvBench *job, OvRequest request, Task *task, Error *error)
{
    SCOPED_CACHE Cache *cache = ov_bench_alternative_cache(job, -1);
    request.cache = cache;
    request.inferences = 0;
    request.seed++;
    const OvCompiled *other = ov_bench_compile(job, &request, task, error);
    if (!other)
        return task_continue(task, error);
    const char *blind = openvino_outputs_blind(job->compilation->compiled, other);
    if (blind)
        strings_printf(&job->bench.notes, "the model's outputs couldn't show a wrong kernel: %s",
                       blind);
    vector_each (row, &job->rows) {
        const OvLayer *same = row->timed ? openvino_same_layer(other, row->layer) : NULL;
        if (row->index >= 0 && same && strcmp(same->config, row->timed->config) == 0)
            strings_printf(&job->bench.notes,
                           "for %s, index %" PRId64 " gives the default configuration, as one that "
                           "is out of range does",
                           row->layer->name, row->index);
    }
    return true;
}

bool ov_bench_time_alternative(OvBench *job, const OvRequest *request, Task *task, Error *error)
{
    task_report(task, -1, -1, "compiling the alternative");
    const OvCompiled *trial = ov_bench_compile(job, request, task, error);
    if (!trial && !task_continue(task, error))
        return false;
    SCOPED char *where = NULL;
    bool wrong = trial && openvino_output_error(job->compilation->compiled, trial, &where) > 1;
    bool any = false;
    vector_each (row, &job->rows) {
        row->index = job->request.has_index ? job->request.index : -1;
        if (!row->layer->key)
            ov_bench_fail_row(row, "unusable", openvino_cache_use_reason(row->layer->cache_use));
        const OvLayer *same = trial && row->timed ? openvino_same_layer(trial, row->layer) : NULL;
        SCOPED char *refusal = xasprintf("%s refuses the layer%s", wanted_kernel(job, row),
                                         row->index < 0 ? "" : ", or that index");
        if (!trial)
            ov_bench_fail_row(row, "failed", error->message);
        else if (!same || strcmp(same->kernel, wanted_kernel(job, row)) != 0)
            ov_bench_fail_row(row, "unusable", refusal);
        else if (wrong)
            ov_bench_fail_row(row, "wrong", where ? where : "the model's outputs differ");
        else
            row->timed = same;
        any |= row->timed != NULL;
    }
    return !any || note_doubts(job, *request, task, error);
}

bool ov_bench_find_index(OvBench *job, Task *task, Error *error)
{
    const OvBenchRow *row = job->rows.items;
    if (job->rows.count > 1 || !row->layer->key)
        return error_set(error, ERROR_USAGE,
                         "--config needs one layer that reads the cache, since an index can mean "
                         "something else for each");
    const OvRequest *request = &job->compilation->request;
    OvCandidates *known = openvino_candidates_open(request->installation, request->device);
    job->request.has_index = openvino_find_config(
        known, request, job->compilation->compiled, row->layer, wanted_kernel(job, row),
        job->request.config, &job->request.index, &(Wait){task}, error);
    openvino_candidates_free(known);
    return job->request.has_index;
}
