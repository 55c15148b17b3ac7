// `bench` for OpenVINO's layers.
#include "command/openvino/handlers.h"

#include "command/run/commands.h"
#include "context/bench/openvino_bench.h"

static void add_row(const OvBench *job, const OvBenchRow *row, cJSON *object)
{
    const OvLayer *timed = row->timed;
    bool is_tried = !pick_request_is_empty(&job->request);
    json_add_string(object, "name", row->layer->name);
    json_add_string(object, "layer", row->spec);
    json_add_string(object, "kernel",
                    job->request.kernel ? job->request.kernel : row->layer->kernel);
    json_add_integer(object, "index", row->index);
    json_add_string(object, "source",
                    is_tried                                     ? "forced"
                    : row->layer->entry.state == OV_ENTRY_OBEYED ? "cache"
                                                                 : "priority");
    json_add_string(object, "status", row->status);
    if (timed && row->flops > 0)
        json_add_real(object, "gflops", row->flops / timed->time_us / 1e3);
    else
        cJSON_AddNullToObject(object, "gflops");
    if (!timed) {
        cJSON_AddNullToObject(object, "time_us");
        json_add_string(object, "reason", row->reason);
        return;
    }
    json_add_string(object, "configuration", timed->config);
    json_add_real(object, "time_us", timed->time_us);
    json_add_real(object, "spread_us", timed->spread_us);
    if (is_tried)
        json_add_real(object, "current_time_us", row->layer->time_us);
    if (row->baseline.time_us > 0) {
        json_add_real(object, "baseline_time_us", row->baseline.time_us);
        json_add_real(object, "change", timed->time_us / row->baseline.time_us - 1);
        cJSON_AddBoolToObject(object, "regressed", row->regressed);
    }
}

static bool work(Task *task, void *job, Error *error)
{
    return openvino_bench_run(job, task, error);
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)error;
    OvBench *job = state;
    Bench *bench = &job->bench;
    const OvRequest *request = &job->compilation->request;
    cJSON *data = outcome->data, *rows = cJSON_AddArrayToObject(data, "layers");
    vector_each (row, &job->rows)
        add_row(job, row, json_append_object(rows));
    json_add_string(data, "device", request->device->name);
    json_add_string(data, "driver", request->device->driver);
    json_add_string(data, "openvino", request->installation->version);
    cJSON_AddBoolToObject(data, "alternative", request->wants_outputs);
    bench_describe_totals(bench, outcome);
    openvino_bench_keep_times(job, workspace->context);
    if (!request->wants_outputs)
        context_keep_compilation(workspace->context, job->compilation);
    return true;
}

static void release(void *job)
{
    openvino_bench_free(job);
}

static bool check_options(const Invocation *invocation, const Bench *bench, Error *error)
{
    if (invocation_has(invocation, "config") && invocation_has(invocation, "index"))
        return error_set(error, ERROR_USAGE, "give --config or --index, not both");
    // The plugin reads an index as an int.
    if (!invocation_integer(invocation, "index", -1, INT32_MAX, &(int64_t){0}, error))
        return false;
    const char *unused = invocation_has(invocation, "timeout")     ? "timeout"
                         : invocation_has(invocation, "budget")    ? "budget"
                         : bench->roofline_use == ROOFLINE_MEASURE ? "roofline measure"
                                                                   : NULL;
    return !unused ||
           error_set(error, ERROR_USAGE, "--%s doesn't apply to OpenVINO's layers", unused);
}

bool openvino_bench(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error)
{
    static const JobType type = {work, finish, release, .uses_device = true};
    OvBench *job = xmalloc(sizeof *job);
    *job = (OvBench){.arguments = strings_copy(&invocation->arguments),
                     .bench = bench_new(),
                     .has_duration = invocation_has(invocation, "duration")};
    if (!bench_read_options(invocation, &job->bench, &job->request, error) ||
        !check_options(invocation, &job->bench, error) ||
        !openvino_bench_prepare(job, workspace->context, error)) {
        release(job);
        return false;
    }
    if (workspace->context->mode == TUNING_TUNE_AND_CACHE)
        strings_add(&job->bench.notes, "OpenVINO's layers are tuned only by 'tune'");
    outcome->job = job_new(&type, job);
    return true;
}
