#include "context/bench/openvino_bench.h"

#include "context/bench/openvino_internal.h"
#include "context/openvino_explanation.h"
#include "context/times/timed_row.h"
#include "tune/targets/openvino/plugin.h"

#include <math.h>
#include <string.h>

enum { MOST_INFERENCES = 10000 };
// A quarter of normal samples are more than so many spreads below their median.
#define QUARTILE_SPREADS 0.6745

static DeviceLock *lock_device(const Device *device, Task *task, Error *error)
{
    Worker *worker = worker_new(device, 1);
    DeviceLock *lock = worker_lock_device(worker, &(Wait){task}, error);
    worker_free(worker);
    return lock;
}

bool compilation_run_alone(OvCompilation *compilation, Task *task, Error *error)
{
    const Device *device = compilation->request.device;
    DeviceLock *lock = NULL;
    bool ok = (device->index < 0 || (lock = lock_device(device, task, error))) &&
              compilation_run(compilation, task, error);
    if (lock)
        device_lock_leave(lock);
    return ok;
}

bool openvino_bench_prepare(OvBench *job, Context *context, Error *error)
{
    job->compilation = context_new_compilation(context, NULL, error);
    if (!job->compilation)
        return false;
    OvRequest *request = &job->compilation->request;
    request->seed = (uint32_t)job->bench.seed;
    request->wants_outputs = !pick_request_is_empty(&job->request);
    if (request->device->index < 0)
        return error_set(error, ERROR_DEVICE,
                         "'%s' is simulated, so it has no times; 'layers' shows its kernels, and "
                         "'devices' the GPUs that are here",
                         request->device->name);
    return !job->request.kernel ||
           openvino_require_kernel(request->installation, job->request.kernel, error);
}

static void add_row(OvBench *job, const OvLayer *layer)
{
    SCOPED_WITH(timed_row_free)
    TimedRow timed = timed_row_of_plugin_layer(layer, job->compilation->request.installation);
    OvBenchRow row = {layer,
                      layer,
                      "ok",
                      .spec = xstrdup(timed.spec),
                      .flops = timed.work.flops,
                      .index = layer->entry.state == OV_ENTRY_OBEYED ? layer->entry.index : -1};
    if (job->bench.baseline)
        row.baseline =
            baseline_find(job->bench.baseline, layer->name, row.spec, job->bench.tolerance);
    vector_push(&job->rows, row);
}

static bool add_rows(OvBench *job, Error *error)
{
    const OvCompilation *compilation = job->compilation;
    vector_each (argument, &job->arguments) {
        if (strcmp(*argument, "all") == 0 && !strings_contain(&compilation->names, "all")) {
            vector_each (layer, &compilation->compiled->layers)
                if (layer->key || pick_request_is_empty(&job->request))
                    add_row(job, layer);
            continue;
        }
        const OvLayer *layer = compilation_find_layer(compilation, *argument, error);
        if (!layer)
            return false;
        add_row(job, layer);
    }
    if (!job->rows.count)
        return error_set(error, ERROR_USAGE, "no layer of this model reads the cache");
    // A baseline that applies to nothing would let every regression through.
    vector_each (row, &job->rows)
        if (!job->bench.baseline || row->baseline.time_us > 0)
            return true;
    return error_set(error, ERROR_INPUT, "the baseline has a time for none of these layers");
}

static bool has_regressed(const OvBenchRow *row)
{
    const OvLayer *timed = row->timed;
    return timed &&
           baseline_regressed(&row->baseline,
                              &(Timing){timed->time_us,
                                        timed->spread_us,
                                        {timed->time_us - QUARTILE_SPREADS * timed->spread_us},
                                        1});
}

// A row takes its new time if `replaces`, or if it had regressed and is now faster.
static bool time_again(OvBench *job, const OvRequest *request, bool replaces, Task *task,
                       Error *error)
{
    task_report(task, -1, -1, "timing again");
    const OvCompiled *again = ov_bench_compile(job, request, task, error);
    vector_each (row, &job->rows) {
        const OvLayer *same =
            again && row->timed ? openvino_layer_named(again, row->timed->name) : NULL;
        if (same && same->time_us > 0 &&
            (replaces || (has_regressed(row) && same->time_us < row->timed->time_us)))
            row->timed = same;
    }
    return again;
}

static bool time_rows(OvBench *job, Task *task, Error *error)
{
    if (!compilation_run(job->compilation, task, error) || !add_rows(job, error) ||
        (job->request.config && !ov_bench_find_index(job, task, error)))
        return false;
    OvRequest request = job->compilation->request;
    double wanted =
        job->bench.effort.seconds * 1e6 / fmax(job->compilation->compiled->inference_us, 1);
    bool is_longer = job->has_duration && wanted > request.inferences;
    if (is_longer)
        request.inferences = (int)fmin(wanted, MOST_INFERENCES);
    SCOPED_CACHE Cache *cache =
        pick_request_is_empty(&job->request)
            ? NULL
            : ov_bench_alternative_cache(job, job->request.has_index ? job->request.index : -1);
    request.cache = cache ? cache : request.cache;
    if (cache ? !ov_bench_time_alternative(job, &request, task, error)
              : is_longer && !time_again(job, &request, true, task, error))
        return false;
    vector_each (row, &job->rows)
        if (has_regressed(row))
            return time_again(job, &request, false, task, error);
    return true;
}

static void note_baseline(OvBench *job)
{
    int missing = 0;
    vector_each (row, &job->rows)
        missing += row->timed && row->baseline.time_us <= 0;
    if (missing)
        strings_printf(&job->bench.notes, "The baseline has no time for %d of the layers.",
                       missing);
    const char *other = baseline_device(job->bench.baseline);
    if (*other && strcmp(other, job->compilation->request.device->name) != 0)
        strings_printf(&job->bench.notes, "The baseline was measured on another device: %s.",
                       other);
}

bool openvino_bench_run(OvBench *job, Task *task, Error *error)
{
    DeviceLock *lock = lock_device(job->compilation->request.device, task, error);
    bool ok = lock && time_rows(job, task, error);
    if (lock)
        device_lock_leave(lock);
    vector_each (row, &job->rows) {
        if (row->timed && row->timed->time_us <= 0)
            ov_bench_fail_row(
                row, "untimed",
                job->compilation->compiled->stand_ins
                    ? "with open sizes the plugin swaps kernels as it runs; give --batch or --shape"
                    : "the driver gave no time for it");
        row->regressed = has_regressed(row);
        job->bench.regressed += row->regressed;
        job->bench.failed += !row->timed;
        job->bench.total_time_us += row->timed ? row->timed->time_us : 0;
    }
    if (job->bench.baseline)
        note_baseline(job);
    return ok;
}

void openvino_bench_keep_times(const OvBench *job, Context *context)
{
    const OvRequest *request = &job->compilation->request;
    SCOPED_JSON cJSON *lines = cJSON_CreateArray();
    vector_each (row, &job->rows) {
        if (!row->timed || !row->layer->key)
            continue;
        // Another kernel may bring a reorder, and with it another key.
        OvLayer timed = *row->timed;
        timed.key = row->layer->key;
        timings_add_line(lines,
                         plugin_journal_line(request, &timed, row->index < 0 ? -1 : row->index),
                         TIMED_BY_BENCH);
    }
    context_keep_timings(context, request->device, lines);
}

void openvino_bench_free(OvBench *job)
{
    vector_each (row, &job->rows) {
        free(row->reason);
        free(row->spec);
    }
    vector_each (compiled, &job->further)
        openvino_compiled_free(*compiled);
    vector_free(&job->rows);
    vector_free(&job->further);
    strings_free(&job->arguments);
    pick_request_free(&job->request);
    bench_free(&job->bench);
    compilation_release(job->compilation);
    free(job);
}
