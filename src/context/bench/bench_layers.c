#include "context/bench/bench_layers.h"

#include "base/clock.h"
#include "context/model/model_plan.h"
#include "context/times/kept_times.h"
#include "context/tuning/tuning.h"

#define FIRST_PICKS_SECONDS 0.25
#define LATER_PICKS_SECONDS 0.02

// Picking needs the owner's thread, so a long list is done a part at a time.
static bool pick_some(LayerBench *job, double seconds, Error *error)
{
    Bench *bench = &job->bench;
    if (job->context->device != bench->device || job->context->model != job->model)
        return error_set(error, ERROR_USAGE, "the device or the model was changed meanwhile");
    double deadline = clock_now() + seconds;
    while (bench->rows.count < job->layers.count && clock_now() < deadline) {
        const NamedLayer *layer = &job->layers.items[bench->rows.count];
        Selector selector;
        if (!context_layer_selector(job->context, layer->name, &selector, error) ||
            !bench_add_row(bench, layer, &selector, &job->request, error))
            return false;
    }
    return true;
}

bool layer_bench_prepare(LayerBench *job, Error *error)
{
    Context *context = job->context;
    job->model = context->model ? model_retain(context->model) : NULL;
    job->tunes = context->mode == TUNING_TUNE_AND_CACHE && pick_request_is_empty(&job->request);
    job->bench.device = context_real_device(context, error);
    return job->bench.device && pick_some(job, FIRST_PICKS_SECONDS, error);
}

static bool pick_on_owner(void *job, Error *error)
{
    return pick_some(job, LATER_PICKS_SECONDS, error);
}

static bool pick_rest(LayerBench *job, Task *task, Error *error)
{
    while (job->bench.rows.count < job->layers.count) {
        task_report(task, (double)job->bench.rows.count / (double)job->layers.count, -1,
                    "choosing kernels");
        if (!task_ask_owner(task, pick_on_owner, job, error) || !task_continue(task, error))
            return false;
    }
    return true;
}

static bool tune_misses(LayerBench *job, Task *task, Error *error)
{
    SCOPED_WITH(layer_list_free) LayerList misses = {0};
    vector_each (row, &job->bench.rows)
        if (row->pick.choice.kernel && row->pick.choice.origin != SOURCE_CACHE)
            layer_list_add(&misses, row->layer->name, &row->layer->layer);
    if (misses.count)
        bench_clear_rows(&job->bench);
    return tune_missing(task, job->context, job->tuning, &misses, job->budget_seconds, error) &&
           pick_rest(job, task, error);
}

bool layer_bench_run(LayerBench *job, Task *task, Error *error)
{
    return pick_rest(job, task, error) && (!job->tunes || tune_misses(job, task, error)) &&
           bench_run(&job->bench, task, error);
}

void layer_bench_keep_times(const LayerBench *job)
{
    const Bench *bench = &job->bench;
    SCOPED_JSON cJSON *lines = cJSON_CreateArray();
    vector_each (trial, &bench->trials) {
        const Choice *choice = &trial->choice;
        Candidate candidate = {choice->kernel, &choice->layer, choice->config};
        if (trial->done)
            timings_add_line(lines, layer_journal_line(&candidate, bench->device, &trial->result),
                             TIMED_BY_BENCH);
    }
    context_keep_timings(job->context, bench->device, lines);
    if (bench->has_roofline)
        context_keep_roofline(job->context, bench->device, &bench->roofline);
}

void layer_bench_free(LayerBench *job)
{
    bench_free(&job->bench);
    layer_list_free(&job->layers);
    pick_request_free(&job->request);
    model_release(job->model);
}
