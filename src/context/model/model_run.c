#include "context/model/model_run.h"

#include "model/run/inner_tensors.h"
#include "model/run/tensor_files.h"

ModelRun *model_run_new(Context *context, Error *error)
{
    ModelRun *run = xmalloc(sizeof *run);
    *run = (ModelRun){.seed = 1,
                      .default_tolerance = true,
                      .settings.timeout = DEFAULT_LAYER_SECONDS,
                      .tunes = context->mode == TUNING_TUNE_AND_CACHE};
    if (!planning_begin(&run->planning, context, error)) {
        model_run_free(run);
        return NULL;
    }
    run->settings.device = run->planning.device;
    run->network_settings = network_settings_copy(&run->planning.model->settings);
    return run;
}

void model_run_free(ModelRun *run)
{
    if (!run)
        return;
    inference_free(&run->inference);
    planning_free(&run->planning);
    strings_free(&run->input_files);
    strings_free(&run->expected_files);
    strings_free(&run->output_files);
    pool_free(&run->pool);
    free(run->inputs);
    free(run->expected);
    free(run->comparisons);
    layer_check_free(&run->check);
    network_settings_free(&run->network_settings);
    free(run);
}

// An input without a file shares the named sizes of those that have one.
static bool draw_inputs(ModelRun *run, Error *error)
{
    const Model *model = run->planning.model;
    const Network *network = &model->network;
    bool all_given = true;
    for (size_t i = 0; i < network->inputs.count; i++)
        all_given = all_given && run->inputs[i].data;
    bool resized = network_settings_take_sizes(&run->network_settings, network, run->inputs);
    if (all_given)
        return true;
    SCOPED_WITH(network_free) Network sized = {0};
    if (resized || model->unsized) {
        if (!network_build(&model->graph, &run->network_settings, NULL, &sized, error))
            return false;
        network = &sized;
    }
    return tensors_draw_inputs(network, (uint64_t)run->seed, &run->pool, run->inputs, &run->drawn,
                               error);
}

static bool bind_tensors(ModelRun *run, Error *error)
{
    Planning *planning = &run->planning;
    const Network *network = planning->network;
    Strings *inner = &run->network_settings.inner_outputs;
    run->inputs = xcalloc(network->inputs.count + 1, sizeof(Array));
    if (!inner_tensors_find(network->graph, &run->output_files, true, inner, error) ||
        !inner_tensors_find(network->graph, &run->expected_files, false, inner, error) ||
        !tensors_read(&run->input_files, network->inputs.items, network->inputs.count, "input",
                      &run->pool, run->inputs, error) ||
        !tensors_check_inputs(network, &run->pool, run->inputs, error) ||
        !draw_inputs(run, error) ||
        !planning_bind(planning, &run->network_settings, run->inputs, error))
        return false;
    network = planning->network;
    if (run->default_tolerance)
        run->tolerance = output_default_tolerance(network);
    run->expected = xcalloc(network->outputs.count, sizeof(Array));
    return tensors_check_outputs(&run->output_files, network, error) &&
           tensors_read(&run->expected_files, network->outputs.items, network->outputs.count,
                        "output", &run->pool, run->expected, error);
}

static void compare_outputs(ModelRun *run)
{
    const Network *network = run->planning.network;
    run->comparisons = xcalloc(network->outputs.count, sizeof *run->comparisons);
    for (size_t i = 0; i < network->outputs.count; i++) {
        if (!run->expected[i].data)
            continue;
        OutputTolerance tolerance = output_tolerance_of(network, i, run->tolerance);
        run->comparisons[i] =
            output_compare(&run->inference.outputs[i], &run->expected[i], &tolerance);
        run->differs |= !run->comparisons[i].matches;
    }
}

bool model_run_execute(ModelRun *run, Task *task, Error *error)
{
    Planning *planning = &run->planning;
    run->settings.task = task;
    if (!bind_tensors(run, error) || !planning_schedule(planning, task, error) ||
        (run->tunes &&
         !planning_tune_missing(planning, run->budget_seconds, run->progress, task, error)) ||
        !planning_verify(planning, run->settings.timeout, task, error))
        return false;
    if (planning->schedule.unusable.count)
        return true;
    const Network *network = planning->network;
    if (!inference_run(network, &planning->schedule, run->inputs, &run->settings, &run->inference,
                       error) ||
        !tensors_write(&run->output_files, network, run->inference.outputs, error))
        return false;
    compare_outputs(run);
    return !(run->checks || run->differs) ||
           layer_check_run(network, &planning->schedule, run->inputs, &run->settings, &run->check,
                           error);
}

void model_run_keep_sizes(ModelRun *run)
{
    Context *context = run->planning.context;
    if (context->model != run->planning.model || !context->model->unsized)
        return;
    strings_free(&run->network_settings.inner_outputs);
    Model *sized = model_with_settings(context->model, &run->network_settings, IGNORE_ERROR);
    if (sized)
        context_set_model(context, sized);
    model_release(sized);
}
