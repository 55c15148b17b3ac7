// `bench`: picks each layer's kernel, tunes it on a miss if the mode says so, and measures it.
#include "command/run/commands.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "command/run/bench_job.h"
#include "context/times.h"
#include "context/tune_missing.h"
#include "layer/spec.h"
#include "worker/pool.h"

#include <string.h>

#define DEFAULT_TOLERANCE 0.05
#define FIRST_PICKS_SECONDS 0.25
#define LATER_PICKS_SECONDS 0.02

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
    map_free(&job->measured);
}

static bool add_row(BenchJob *job, const NamedLayer *named, Error *error)
{
    BenchRow row = {.measurement = job->measurements.count};
    if (!verdict_layer_fits(&named->layer, job->device, error))
        return error_prefix(error, "%s", named->name);
    job->wish.layer_name = named->name;
    if (!pick_kernel(job->workspace, &named->layer, &job->wish, &row.pick, error) ||
        (row.pick.choice.kernel && !kernel_require_source(row.pick.choice.kernel, error)))
        return false;
    char *spec = spec_format(&named->layer);
    if (job->baseline)
        row.baseline = baseline_find(job->baseline, named->name, spec, job->tolerance);
    // Equal layers of a model may have different variants.
    char *key = row.pick.choice.kernel ? times_key(job->device, &row.pick.choice) : NULL;
    if (key && !map_get(&job->measured, key, &row.measurement)) {
        map_set(&job->measured, key, row.measurement);
        vector_push(&job->measurements, (Measurement){named->name, row.pick.choice, row.baseline});
    }
    free(key);
    free(spec);
    vector_push(&job->rows, row);
    return true;
}

// Picking needs the main thread, so a long list is done a part at a time.
static bool pick_some(BenchJob *job, double seconds, Error *error)
{
    if (job->workspace->context->device != job->device ||
        job->workspace->context->model != job->model)
        return error_set(error, ERROR_USAGE, "the device or the model was changed meanwhile");
    double deadline = clock_now() + seconds;
    while (job->rows.count < job->layers.count && clock_now() < deadline)
        if (!add_row(job, &job->layers.items[job->rows.count], error))
            return false;
    return true;
}

typedef struct {
    BenchJob *job;
    Error *error;
    bool ok;
} Picking;

static void pick_for_job(void *context)
{
    Picking *picking = context;
    picking->ok = pick_some(picking->job, LATER_PICKS_SECONDS, picking->error);
}

static bool pick_rest(Task *task, BenchJob *job, Error *error)
{
    Picking picking = {job, error, true};
    while (picking.ok && job->rows.count < job->layers.count) {
        task_report(task, (double)job->rows.count / (double)job->layers.count, -1,
                    "choosing kernels");
        task_call_owner(task, pick_for_job, &picking);
        picking.ok = picking.ok && task_continue(task, error);
    }
    return picking.ok;
}

static bool tune_misses(Task *task, BenchJob *job, Error *error)
{
    LayerList misses = {0};
    for (size_t i = 0; i < job->rows.count; i++) {
        const Choice *choice = &job->rows.items[i].pick.choice;
        if (choice->kernel && choice->origin != SOURCE_CACHE)
            layer_list_add(&misses, job->layers.items[i].name, &job->layers.items[i].layer);
    }
    if (misses.count)
        forget_picks(job);
    bool ok = tune_missing(task, job->workspace->context, &job->workspace->tuning, &misses,
                           job->budget_seconds, error);
    layer_list_free(&misses);
    return ok && pick_rest(task, job, error);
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
        job->roofline_use == ROOFLINE_RECALL && roofline_load(job->device, &job->roofline);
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
    if (!pick_rest(task, job, error) || (job->tunes && !tune_misses(task, job, error)))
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
    free(job->kernel);
    free(job->config);
    model_release(job->model);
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
    bool applies = !job->baseline;
    for (size_t i = 0; !applies && i < job->layers.count; i++) {
        const NamedLayer *named = &job->layers.items[i];
        char *spec = spec_format(&named->layer);
        applies = baseline_find(job->baseline, named->name, spec, job->tolerance).time_us > 0;
        free(spec);
    }
    return applies || error_set(error, ERROR_INPUT, "%s has a time for none of these layers",
                                invocation_value(invocation, "baseline"));
}

// The job outlives the invocation.
static bool read_wish(const Invocation *invocation, BenchJob *job, Error *error)
{
    if (!pick_read_wish(invocation, &job->wish, error))
        return false;
    job->wish.kernel = job->kernel = xstrdup(job->wish.kernel);
    job->wish.config = job->config = xstrdup(job->wish.config);
    return true;
}

static bool read_options(const Invocation *invocation, BenchJob *job, Error *error)
{
    int64_t seed = REFERENCE_DEFAULT_SEED;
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
        .model = workspace->context->model ? model_retain(workspace->context->model) : NULL,
        .bench = {.effort = EFFORT_CAREFUL, .timeout = DEFAULT_TIMEOUT_SECONDS},
        .tolerance = DEFAULT_TOLERANCE,
    };
    if (!read_wish(invocation, job, error) || !read_options(invocation, job, error) ||
        !context_find_layers(workspace->context, &invocation->arguments, &job->layers, error) ||
        !(job->device = context_real_device(workspace->context, error)) ||
        !pick_some(job, FIRST_PICKS_SECONDS, error) ||
        !check_baseline_applies(invocation, job, error)) {
        release(job);
        return false;
    }
    job->tunes =
        workspace->context->mode == TUNING_TUNE_AND_CACHE && pick_wish_is_empty(&job->wish);
    outcome->job = job_new(&bench_job, job);
    return true;
}
