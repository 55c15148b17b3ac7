// `run`: one inference after another of the open model.
#include "command/model/commands.h"

#include "base/number.h"
#include "command/model/outputs.h"
#include "command/model/planning.h"
#include "command/model/tensors.h"
#include "command/model/verified_plan.h"
#include "context/tune_missing.h"
#include "model/inference.h"

// Those of numpy.allclose.
#define NUMPY_RTOL 1e-5
#define NUMPY_ATOL 1e-8

enum { DEFAULT_LAYER_SECONDS = 120, MOST_REPEATS = 1000000 };

typedef struct {
    Planning planning;
    GraphSettings settings;
    Strings input_files, expected_files, output_files;
    int64_t seed;
    OutputTolerance tolerance;
    double budget_seconds;
    bool tunes;

    Pool pool;
    Array *inputs, *expected; // for each of the network's ports
    size_t drawn;             // inputs that are random
    Network bound;            // the model's with its weights, for these inputs
    Inference inference;
} Run;

static bool load_tensors(Run *run, Error *error)
{
    const Model *model = run->planning.model;
    const Network *network = &model->network;
    run->inputs = xcalloc(network->inputs.count + 1, sizeof(Array));
    run->expected = xcalloc(network->outputs.count, sizeof(Array));
    if (!tensors_read(&run->input_files, network->inputs.items, network->inputs.count, "input",
                      &run->pool, run->inputs, error) ||
        !tensors_read(&run->expected_files, network->outputs.items, network->outputs.count,
                      "output", &run->pool, run->expected, error) ||
        !tensors_check_inputs(network, &run->pool, run->inputs, error) ||
        !tensors_draw_inputs(network, (uint64_t)run->seed, &run->pool, run->inputs, &run->drawn,
                             error))
        return false;
    if (!network_build(&model->graph, &model->settings, run->inputs, &run->bound, error))
        return false;
    planning_use_network(&run->planning, &run->bound);
    return network_check_complete(run->planning.network, error);
}

// Only the variants that the plan takes. `tune all` tries the others too.
static bool tune_misses(Run *run, Task *task, Error *error)
{
    Planning *planning = &run->planning;
    LayerList misses = {0};
    vector_each (placement, &planning->schedule.placements)
        if (placement->choice.kernel && !schedule_is_tuned(&placement->choice))
            layer_list_add(&misses, placement->name, &placement->variant);
    bool ok = !misses.count ||
              (tune_missing(task, planning->workspace->context, &planning->workspace->tuning,
                            &misses, run->budget_seconds, error) &&
               planning_schedule(planning, task, error));
    layer_list_free(&misses);
    return ok;
}

static bool run_work(Task *task, void *state, Error *error)
{
    Run *run = state;
    Planning *planning = &run->planning;
    run->settings.task = task;
    if (!load_tensors(run, error) || !planning_schedule(planning, task, error) ||
        (run->tunes && !tune_misses(run, task, error)) ||
        !planning_verify(planning, run->settings.timeout, task, error))
        return false;
    return planning->schedule.unusable.count ||
           (inference_run(planning->network, &planning->schedule, run->inputs, &run->settings,
                          &run->inference, error) &&
            tensors_write(&run->output_files, planning->network, run->inference.outputs, error));
}

static void add_time(cJSON *row, double time_us, double total_us)
{
    json_add_real(row, "time_us", time_us);
    json_add_real(row, "share", time_us / total_us);
}

static void report_times(const Run *run, cJSON *data)
{
    const Inference *inference = &run->inference;
    const Schedule *schedule = &run->planning.schedule;
    double total_us = 0, flops = 0;
    for (size_t i = 0; i < schedule->placements.count; i++) {
        total_us += inference->layers_us[i];
        flops += layer_flops(&schedule->placements.items[i].choice.layer);
    }
    const double *time_us = inference->layers_us;
    cJSON *row, *reorder = json_get(data, "reorders")->child;
    cJSON_ArrayForEach (row, json_get(data, "layers")) {
        if (json_get(row, "why")) {
            add_time(reorder, *time_us, total_us);
            reorder = reorder->next;
        }
        add_time(row, *time_us++, total_us);
    }
    const GraphTiming *timing = &inference->timing;
    json_add_real(data, "time_us", timing->median_us);
    json_add_real(data, "fastest_us", timing->fastest_us);
    json_add_real(data, "slowest_us", timing->slowest_us);
    json_add_integer(data, "repeats", timing->repeats);
    json_add_real(data, "layers_us", total_us);
    json_add_real(data, "gflops", timing->repeats ? flops / timing->median_us * 1e-3 : 0);
}

static void report_untimed(const Network *network, cJSON *data)
{
    cJSON *rows = cJSON_AddArrayToObject(data, "not_timed");
    vector_each (item, &network->untimed) {
        const Node *node = &network->graph->nodes.items[item->node];
        const char *input = network->inputs.items[item->input].name;
        cJSON *row = json_append_object(rows);
        json_add_string(row, "node", node->name);
        json_add_string(row, "type", node->type);
        json_add_string(row, "input", input);
        json_add_owned(row, "reason", xasprintf("%s '%s'", item->reason, input));
    }
}

static bool run_finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)error;
    const Run *run = state;
    const Planning *planning = &run->planning;
    planning_report(planning, outcome);
    if (planning->schedule.unusable.count) {
        for (const char *const *name = (const char *[]){"matches", "max_error", "time_us", NULL};
             *name; name++)
            cJSON_AddNullToObject(outcome->data, *name);
        return true;
    }
    report_times(run, outcome->data);
    report_untimed(planning->network, outcome->data);
    outputs_report(planning->network, run->inference.outputs, run->expected, &run->tolerance,
                   outcome);
    json_add_integer(outcome->data, "random_inputs", (int64_t)run->drawn);
    json_add_integer(outcome->data, "seed", run->seed);
    if (workspace->context->model == planning->model) {
        cJSON_Delete(workspace->context->last_run);
        workspace->context->last_run = cJSON_Duplicate(outcome->data, true);
    }
    return true;
}

static void run_release(void *state)
{
    Run *run = state;
    inference_free(&run->inference);
    network_free(&run->bound);
    planning_free(&run->planning);
    strings_free(&run->input_files);
    strings_free(&run->expected_files);
    strings_free(&run->output_files);
    pool_free(&run->pool);
    free(run->inputs);
    free(run->expected);
    free(run);
}

static const JobType run_job = {run_work, run_finish, run_release, .uses_device = true};

static bool read_bound(const Invocation *invocation, const char *name, double *bound, Error *error)
{
    const char *text = invocation_value(invocation, name);
    return !text || (number_parse_real(text, bound, error) && *bound >= 0) ||
           error_set(error, ERROR_USAGE, "--%s takes a number such as 1e-4, not '%s'", name, text);
}

static bool read_tolerance(const Invocation *invocation, Run *run, Error *error)
{
    bool numpy = invocation_value(invocation, "rtol") || invocation_value(invocation, "atol");
    bool by_largest = invocation_value(invocation, "tolerance");
    if (numpy && by_largest)
        return error_set(error, ERROR_USAGE, "give either --tolerance, or --rtol and --atol");
    OutputTolerance *tolerance = &run->tolerance;
    if (numpy)
        *tolerance = (OutputTolerance){.absolute = NUMPY_ATOL, .of_element = NUMPY_RTOL};
    else if (!by_largest)
        *tolerance = output_default_tolerance(run->planning.network);
    return read_bound(invocation, "rtol", &tolerance->of_element, error) &&
           read_bound(invocation, "atol", &tolerance->absolute, error) &&
           read_bound(invocation, "tolerance", &tolerance->of_largest, error);
}

static bool read_options(const Invocation *invocation, Run *run, Error *error)
{
    invocation_values(invocation, "input", &run->input_files);
    invocation_values(invocation, "expect", &run->expected_files);
    invocation_values(invocation, "output", &run->output_files);
    return read_tolerance(invocation, run, error) &&
           invocation_integer(invocation, "seed", 0, INT32_MAX, &run->seed, error) &&
           invocation_integer(invocation, "repeat", 1, MOST_REPEATS, &run->settings.repeats,
                              error) &&
           invocation_duration(invocation, "timeout", &run->settings.timeout, error) &&
           invocation_duration(invocation, "budget", &run->budget_seconds, error) &&
           tensors_check_outputs(&run->output_files, run->planning.network, error);
}

static bool check_runnable(Workspace *workspace, Run *run, Error *error)
{
    run->settings.device = context_real_device(workspace->context, error);
    if (!run->settings.device)
        return false;
    vector_each (step, &run->planning.network->steps)
        if (!step->view && !verdict_layer_fits(&step->layer, run->settings.device, error))
            return error_prefix(error, "layer '%s'", step->name);
    return workspace->context->catalog_id == CATALOG_BUILTIN ||
           error_set(error, ERROR_USAGE,
                     "the cldnn catalog has no source, so it can't run: use --catalog builtin");
}

bool run_model(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error)
{
    Run *run = xmalloc(sizeof *run);
    *run = (Run){.settings.timeout = DEFAULT_LAYER_SECONDS,
                 .seed = 1,
                 .tunes = workspace->context->mode == TUNING_TUNE_AND_CACHE};
    if (!planning_begin(&run->planning, workspace, error) ||
        !read_options(invocation, run, error) || !check_runnable(workspace, run, error)) {
        run_release(run);
        return false;
    }
    outcome->job = job_new(&run_job, run);
    return true;
}
