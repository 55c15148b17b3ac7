// `bench`: picks each layer's kernel, tunes it on a miss if the mode says so, and measures it.
#include "command/run/commands.h"

#include "base/map.h"
#include "base/parallel.h"
#include "command/run/bench_job.h"
#include "command/tune/missing.h"
#include "layer/spec.h"

#include <string.h>

#define DEFAULT_TOLERANCE 0.05

static const char *const roofline_uses[] = {"recall", "measure", "off"};
static const Names roofline_use_names = NAMES("use of the roofline", roofline_uses);

static void forget_picks(BenchJob *job)
{
    vector_each (row, &job->rows)
        pick_free(&row->pick);
    vector_free(&job->rows);
    vector_each (measurement, &job->measurements)
        trial_result_free(&measurement->result);
    vector_free(&job->measurements);
}

static bool add_row(BenchJob *job, const NamedLayer *named, const PickWish *wish, Map *measured,
                    Error *error)
{
    BenchRow row = {.measurement = job->measurements.count};
    if (!verdict_layer_fits(&named->layer, job->device, error))
        return error_prefix(error, "%s", named->name);
    if (!pick_kernel(job->workspace, &named->layer, wish, &row.pick, error) ||
        (row.pick.choice.kernel && !kernel_require_source(row.pick.choice.kernel, error)))
        return false;
    char *spec = spec_format(&named->layer);
    if (job->baseline)
        row.baseline = baseline_find(job->baseline, named->name, spec, job->tolerance);
    if (row.pick.choice.kernel && !map_get(measured, spec, &row.measurement)) {
        map_set(measured, spec, row.measurement);
        vector_push(&job->measurements, (Measurement){named->name, row.pick.choice, row.baseline});
    }
    free(spec);
    vector_push(&job->rows, row);
    return true;
}

static bool pick_all(BenchJob *job, const PickWish *wish, Error *error)
{
    forget_picks(job);
    Map measured = {0};
    bool ok = true;
    vector_each (named, &job->layers)
        ok = ok && add_row(job, named, wish, &measured, error);
    map_free(&measured);
    return ok;
}

static void find_misses(BenchJob *job)
{
    for (size_t i = 0; i < job->rows.count; i++) {
        const Choice *choice = &job->rows.items[i].pick.choice;
        if (choice->kernel && choice->origin != SOURCE_CACHE)
            layer_list_add(&job->misses, job->layers.items[i].name, &job->layers.items[i].layer);
    }
}

typedef struct {
    BenchJob *job;
    Error *error;
    bool ok;
} Repick;

static void pick_again(void *context)
{
    Repick *repick = context;
    BenchJob *job = repick->job;
    repick->ok = job->workspace->device == job->device
                     ? pick_all(job, &(PickWish){0}, repick->error)
                     : error_set(repick->error, ERROR_USAGE, "the device was changed meanwhile");
}

static bool tune_misses(Task *task, BenchJob *job, Error *error)
{
    if (!tune_missing(task, job->workspace, &job->misses, job->budget_seconds, error))
        return false;
    Repick repick = {job, error};
    task_call_owner(task, pick_again, &repick);
    return repick.ok;
}

static bool any_timed(const BenchJob *job)
{
    vector_each (measurement, &job->measurements)
        if (measurement->done && measurement->result.status == TRIAL_OK)
            return true;
    return false;
}

static void find_roofline(BenchJob *job)
{
    if (job->roofline_use == ROOFLINE_OFF || device_is_simulated(job->device) || !any_timed(job))
        return;
    job->has_roofline =
        job->roofline_use == ROOFLINE_RECALL && roofline_recall(job->device, &job->roofline);
    if (job->has_roofline)
        return;
    task_report(job->bench.task, -1, -1, "measuring the device's roofline");
    Error error;
    job->has_roofline =
        roofline_measure(job->bench.workers[0], &(Wait){job->bench.task}, &job->roofline, &error);
    if (!job->has_roofline && error.code != ERROR_INTERRUPTED)
        strings_printf(&job->notes, "There is no roofline: %s.", error.message);
}

static void end_worker(size_t index, void *workers)
{
    worker_free(((Worker **)workers)[index]);
}

static bool work(Task *task, void *state, Error *error)
{
    BenchJob *job = state;
    if (job->misses.count && !tune_misses(task, job, error))
        return false;
    Bench *bench = &job->bench;
    bench->task = task;
    bench->worker_count = worker_pool_size(job->device);
    bench->workers = xcalloc(bench->worker_count, sizeof *bench->workers);
    for (size_t i = 0; i < bench->worker_count; i++)
        bench->workers[i] = worker_new(job->device, bench->worker_count);
    bool ok = measure_all(bench, job->measurements.items, job->measurements.count, error);
    find_roofline(job);
    parallel_for(bench->worker_count, end_worker, bench->workers);
    free(bench->workers);
    return ok || (error->code == ERROR_INTERRUPTED && any_timed(job));
}

static void release(void *state)
{
    BenchJob *job = state;
    forget_picks(job);
    layer_list_free(&job->layers);
    layer_list_free(&job->misses);
    baseline_free(job->baseline);
    strings_free(&job->notes);
    free(job);
}

static bool read_baseline(const Invocation *invocation, BenchJob *job, Error *error)
{
    const char *path = invocation_value(invocation, "baseline");
    const char *tolerance = invocation_value(invocation, "max-regression");
    if (tolerance && !path)
        return error_set(error, ERROR_USAGE, "--max-regression needs --baseline FILE");
    return (!tolerance || baseline_parse_tolerance(tolerance, &job->tolerance, error)) &&
           (!path || (job->baseline = baseline_load(path, error)));
}

// A baseline that judges nothing would let every regression through.
static bool check_baseline_applies(const Invocation *invocation, const BenchJob *job, Error *error)
{
    vector_each (row, &job->rows)
        if (row->baseline.time_us > 0)
            return true;
    return !job->baseline || error_set(error, ERROR_INPUT, "%s has a time for none of these layers",
                                       invocation_value(invocation, "baseline"));
}

static bool read_options(const Invocation *invocation, BenchJob *job, Error *error)
{
    int64_t seed = PROBLEM_DEFAULT_SEED;
    int roofline_use = ROOFLINE_RECALL;
    bool ok = invocation_duration(invocation, "timeout", &job->bench.timeout, error) &&
              invocation_duration(invocation, "duration", &job->bench.effort.seconds, error) &&
              invocation_duration(invocation, "budget", &job->budget_seconds, error) &&
              invocation_integer(invocation, "seed", 0, INT64_MAX, &seed, error) &&
              invocation_choice(invocation, "roofline", &roofline_use_names, &roofline_use, error);
    job->bench.seed = (uint64_t)seed;
    job->roofline_use = roofline_use;
    return ok && read_baseline(invocation, job, error);
}

bool bench_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error)
{
    static const JobType bench_job = {work, bench_report, release, .uses_device = true};
    BenchJob *job = xmalloc(sizeof *job);
    *job = (BenchJob){
        .workspace = workspace,
        .bench = {.effort = EFFORT_CAREFUL, .timeout = DEFAULT_TIMEOUT_SECONDS},
        .tolerance = DEFAULT_TOLERANCE,
    };
    PickWish wish;
    if (!pick_read_wish(invocation, &wish, error) || !read_options(invocation, job, error) ||
        !workspace_find_layers(workspace, &invocation->arguments, &job->layers, error) ||
        !(job->device = workspace_real_device(workspace, error)) || !pick_all(job, &wish, error) ||
        !check_baseline_applies(invocation, job, error)) {
        release(job);
        return false;
    }
    if (workspace->mode == TUNING_TUNE_AND_CACHE && pick_wish_is_empty(&wish))
        find_misses(job);
    outcome->job = job_new(&bench_job, job);
    return true;
}
