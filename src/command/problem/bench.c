// `bench` for a problem's rows.
#include "command/problem/handlers.h"

#include "command/run/commands.h"
#include "context/times/problem_times.h"
#include "context/tuning/problem_tuning.h"

#define SECONDS_FOR_A_MISS 10.0

typedef struct {
    ProblemSet *set;
    Bench bench; // its settings and totals
    PickRequest request;
    ProblemBenchRows rows;
    ProblemTuning misses; // in mode tune-and-cache
} ProblemBenchJob;

static bool tune_misses(ProblemBenchJob *job, Task *task, Error *error)
{
    SCOPED_WITH(tune_result_free) TuneResult result = {0};
    if (!problem_tuning_run(&job->misses, task, NULL, &result, error) ||
        !task_continue(task, error))
        return false;
    SCOPED_CACHE Cache *cache =
        cache_read(job->misses.request.groups.items->store_path, true, error);
    vector_each (row, &job->rows)
        if (cache && !row->choice.winner.found)
            problem_bench_choose(row, cache, job->bench.device, &job->request, error);
    return cache;
}

static bool work(Task *task, void *state, Error *error)
{
    ProblemBenchJob *job = state;
    return (!job->misses.rows.count || tune_misses(job, task, error)) &&
           problem_bench_run(&job->rows, &job->bench, task, error);
}

static void add_timing(Bench *bench, const ProblemBenchRow *row, cJSON *object)
{
    const Timing *timing = &row->result.timing;
    double time_us = timing->median_us;
    bench->total_time_us += time_us;
    json_add_real(object, "time_us", time_us);
    json_add_real(object, "spread_us", timing->spread_us);
    if (row->size->flops > 0)
        json_add_real(object, "gflops", row->size->flops / time_us / 1e3);
    else
        cJSON_AddNullToObject(object, "gflops");
    json_add_real(object, "gb_per_s", row->size->bytes / time_us / 1e3);
    json_add_integer(object, "samples", timing->sample_count);
    json_add_integer(object, "launches_per_sample", timing->batch);
    json_add_real(object, "error_share", row->result.worst_error);
    if (row->baseline.time_us > 0) {
        bool regressed = baseline_regressed(&row->baseline, timing);
        bench->regressed += regressed;
        json_add_real(object, "baseline_time_us", row->baseline.time_us);
        json_add_real(object, "change", time_us / row->baseline.time_us - 1);
        cJSON_AddBoolToObject(object, "regressed", regressed);
    }
}

static void add_row(Bench *bench, const ProblemBenchRow *row, cJSON *object)
{
    problem_describe_size(row->name, row->size, object);
    problem_describe_choice(row, object);
    json_add_string(object, "status",
                    row->done ? trial_status_names.names[row->result.status] : "unusable");
    vector_each (remark, &row->remarks)
        strings_printf(&bench->notes, "%s: %s.", row->name, *remark);
    if (row->done && row->result.status == TRIAL_OK) {
        add_timing(bench, row, object);
        return;
    }
    bench->failed++;
    cJSON_AddNullToObject(object, "time_us");
    cJSON_AddNullToObject(object, "gflops");
    if (row->done) {
        json_add_string(object, "reason", row->result.reason);
        json_add_string(object, "log", row->result.log);
    }
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)error;
    ProblemBenchJob *job = state;
    context_keep_problem_times(workspace->context, &job->rows, job->bench.device);
    json_add_string(outcome->data, "device", job->bench.device->name);
    json_add_string(outcome->data, "driver", job->bench.device->driver);
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "layers");
    vector_each (row, &job->rows)
        if (row->done || row->refusal)
            add_row(&job->bench, row, json_append_object(rows));
    bench_describe_totals(&job->bench, outcome);
    return true;
}

static void release(void *state)
{
    SCOPED ProblemBenchJob *job = state;
    problem_tuning_free(&job->misses);
    problem_bench_free(&job->rows);
    pick_request_free(&job->request);
    bench_free(&job->bench);
    problem_set_release(job->set);
}

static bool add_rows(ProblemBenchJob *job, Context *context, const Strings *arguments, Error *error)
{
    const Bench *bench = &job->bench;
    const Cache *cache;
    SCOPED RowPositions rows = {0}, misses = {0};
    if (!problem_set_find_rows(job->set, arguments, &rows, error) ||
        !problem_set_filter_rows(job->set,
                                 &(Strings){&job->request.kernel, job->request.kernel != NULL},
                                 &rows, error) ||
        !context_problem_cache(context, &cache, error))
        return false;
    bool tunes = context->mode == TUNING_TUNE_AND_CACHE && pick_request_is_empty(&job->request);
    vector_each (position, &rows) {
        vector_push(&job->rows, (ProblemBenchRow){job->set->names.items[*position],
                                                  job->set->rows.items[*position]});
        ProblemBenchRow *row = vector_last(&job->rows);
        if (!problem_bench_choose(row, cache, bench->device, &job->request, error))
            return false;
        if (bench->baseline)
            row->baseline =
                baseline_find(bench->baseline, row->name, row->size->spec, bench->tolerance);
        if (tunes && !row->choice.winner.found && !row->refusal)
            vector_push(&misses, *position);
    }
    problem_tuning_add_rows(&job->misses, job->set, &misses);
    job->misses.request.budget_seconds = SECONDS_FOR_A_MISS * (double)misses.count;
    return !misses.count ||
           problem_tuning_add_device(&job->misses, context, bench->device, NULL, error);
}

// One that applies to nothing would let every regression through.
static bool check_baseline(const ProblemBenchJob *job, const Invocation *invocation, Error *error)
{
    bool applies = !job->bench.baseline;
    vector_each (row, &job->rows)
        applies |= row->baseline.time_us > 0;
    return applies || error_set(error, ERROR_INPUT, "%s has a time for none of these rows",
                                invocation_value(invocation, "baseline"));
}

bool problem_bench(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                   Error *error)
{
    Context *context = workspace->context;
    ProblemBenchJob *job = xmalloc(sizeof *job);
    *job = (ProblemBenchJob){problem_set_retain(context_problems(context)), bench_new()};
    problem_tuning_init(&job->misses);
    if (!bench_read_options(invocation, &job->bench, &job->request, error) ||
        !(job->bench.device = context_real_device(context, error)) ||
        !add_rows(job, context, &invocation->arguments, error) ||
        !invocation_duration(invocation, "budget", &job->misses.request.budget_seconds, error) ||
        !check_baseline(job, invocation, error)) {
        release(job);
        return false;
    }
    outcome->job = job_new(&(JobType){work, finish, release, .uses_device = true}, job);
    return true;
}
