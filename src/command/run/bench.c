// `bench`.
#include "command/run/commands.h"

#include "base/number.h"
#include "context/bench/bench_layers.h"
#include "layer/spec.h"
#include "layer/variants.h"
#include "measure/headroom.h"

#include <string.h>

static const char *const roofline_uses[] = {"recall", "measure", "off"};
static const Names roofline_use_names = NAMES("use of the roofline", roofline_uses);

static void add_timing(const Bench *bench, const BenchRow *row, cJSON *object)
{
    const Layer *layer = &row->pick.choice.layer;
    const Timing *timing = &row->result->timing;
    double time_us = timing->median_us;
    json_add_real(object, "time_us", time_us);
    json_add_real(object, "gflops", layer_flops(layer) / time_us / 1e3);
    json_add_real(object, "spread_us", timing->spread_us);
    json_add_real(object, "gb_per_s", layer_bytes_moved(layer) / time_us / 1e3);
    if (bench->has_roofline) {
        Headroom headroom = headroom_of(&bench->roofline, workload_of_layer(layer), time_us);
        json_add_real(object, "roofline_share", headroom.share);
        json_add_string(object, "bound", bound_names.names[headroom.bound]);
        json_add_real(object, "gain_us", headroom.gain_us);
    }
    json_add_integer(object, "samples", timing->sample_count);
    json_add_integer(object, "launches_per_sample", timing->batch);
    json_add_real(object, "error_share", row->result->worst_error);
    if (row->baseline.time_us > 0) {
        json_add_real(object, "baseline_time_us", row->baseline.time_us);
        json_add_real(object, "change", time_us / row->baseline.time_us - 1);
        cJSON_AddBoolToObject(object, "regressed", row->regressed);
    }
}

static void add_row(const Bench *bench, const BenchRow *row, cJSON *object)
{
    const TrialResult *result = row->result;
    json_add_string(object, "name", row->layer->name);
    json_add_owned(object, "spec", spec_format(&row->layer->layer));
    pick_describe(&row->pick, &row->layer->layer, object);
    json_add_string(object, "status",
                    result ? trial_status_names.names[result->status] : "unusable");
    if (result)
        json_add_owned(object, "variant", variant_label(&row->pick.choice.layer));
    if (result && result->status == TRIAL_OK) {
        add_timing(bench, row, object);
        return;
    }
    cJSON_AddNullToObject(object, "time_us");
    cJSON_AddNullToObject(object, "gflops");
    if (result) {
        json_add_string(object, "reason", result->reason);
        json_add_string(object, "log", result->log);
    }
}

static bool work(Task *task, void *state, Error *error)
{
    return layer_bench_run(state, task, error);
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    layer_bench_keep_times(state);
    Bench *bench = &((LayerBench *)state)->bench;
    cJSON *data = outcome->data;
    json_add_string(data, "device", bench->device->name);
    json_add_string(data, "driver", bench->device->driver);
    cJSON *rows = cJSON_AddArrayToObject(data, "layers");
    vector_each (row, &bench->rows)
        if (row->result || !row->pick.choice.kernel)
            add_row(bench, row, json_append_object(rows));
    bench_describe_totals(bench, outcome);
    return true;
}

void bench_describe_totals(Bench *bench, Outcome *outcome)
{
    cJSON *data = outcome->data;
    json_add_real(data, "total_time_us", bench->total_time_us);
    json_add_integer(data, "failed", bench->failed);
    if (bench->has_roofline)
        roofline_to_json(&bench->roofline, cJSON_AddObjectToObject(data, "roofline"));
    if (bench->baseline) {
        json_add_real(data, "max_regression", bench->tolerance);
        json_add_integer(data, "regressions", bench->regressed);
    }
    outcome_take_notes(outcome, &bench->notes);
    outcome->status = bench->failed || bench->regressed ? STATUS_NO : STATUS_OK;
}

static void release(void *state)
{
    layer_bench_free(state);
    free(state);
}

// "5%", or just "5", as 0.05.
static bool parse_percentage(const char *text, double *share, Error *error)
{
    SCOPED char *digits = xstrndup(text, strlen(text) - text_ends_with(text, "%"));
    double percent = 0;
    bool ok = number_parse_real(digits, &percent, error) && percent >= 0;
    *share = percent / 100;
    return ok || error_set(error, ERROR_USAGE,
                           "--max-regression: expected a percentage such as 5%%, not '%s'", text);
}

static bool read_baseline(const Invocation *invocation, Bench *bench, Error *error)
{
    const char *path = invocation_value(invocation, "baseline");
    const char *tolerance = invocation_value(invocation, "max-regression");
    if (tolerance && !path)
        return error_set(error, ERROR_USAGE, "--max-regression needs --baseline FILE");
    return (!tolerance || parse_percentage(tolerance, &bench->tolerance, error)) &&
           (!path || (bench->baseline = baseline_load(path, error)));
}

bool bench_read_options(const Invocation *invocation, Bench *bench, PickRequest *request,
                        Error *error)
{
    int64_t seed = (int64_t)bench->seed;
    int roofline_use = ROOFLINE_LOAD;
    bool ok = pick_read_request(invocation, request, error) &&
              invocation_duration(invocation, "timeout", &bench->timeout, error) &&
              invocation_duration(invocation, "duration", &bench->effort.seconds, error) &&
              invocation_integer(invocation, "seed", 0, INT64_MAX, &seed, error) &&
              invocation_choice(invocation, "roofline", &roofline_use_names, &roofline_use, error);
    bench->seed = (uint64_t)seed;
    bench->roofline_use = roofline_use;
    return ok && read_baseline(invocation, bench, error);
}

bool run_bench(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error)
{
    static const JobType bench_job = {work, finish, release, .uses_device = true};
    LayerBench *job = xmalloc(sizeof *job);
    *job = (LayerBench){workspace->context, .bench = bench_new(), .tuning = &workspace->tuning};
    bool ok = bench_read_options(invocation, &job->bench, &job->request, error) &&
              invocation_duration(invocation, "budget", &job->budget_seconds, error) &&
              context_find_layers(job->context, &invocation->arguments, &job->layers, error) &&
              layer_bench_prepare(job, error);
    // A baseline that applies to nothing would let every regression through.
    if (ok && !bench_baseline_applies(&job->bench, &job->layers))
        ok = error_set(error, ERROR_INPUT, "%s has a time for none of these layers",
                       invocation_value(invocation, "baseline"));
    if (ok)
        outcome->job = job_new(&bench_job, job);
    else
        release(job);
    return ok;
}
