#include "context/model/model_run.h"

#include "model/run/tensor_files.h"

ModelRun *model_run_new(Context *context, Error *error)
{
    ModelRun *run = xmalloc(sizeof *run);
    *run = (ModelRun){.seed = 1,
                      .settings.timeout = DEFAULT_LAYER_SECONDS,
                      .tunes = context->mode == TUNING_TUNE_AND_CACHE};
    if (!planning_begin(&run->planning, context, error)) {
        model_run_free(run);
        return NULL;
    }
    run->settings.device = run->planning.device;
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
    free(run);
}

static bool load_tensors(ModelRun *run, Error *error)
{
    const Network *network = run->planning.network;
    run->inputs = xcalloc(network->inputs.count + 1, sizeof(Array));
    run->expected = xcalloc(network->outputs.count, sizeof(Array));
    return tensors_read(&run->input_files, network->inputs.items, network->inputs.count, "input",
                        &run->pool, run->inputs, error) &&
           tensors_read(&run->expected_files, network->outputs.items, network->outputs.count,
                        "output", &run->pool, run->expected, error) &&
           tensors_check_inputs(network, &run->pool, run->inputs, error) &&
           tensors_draw_inputs(network, (uint64_t)run->seed, &run->pool, run->inputs, &run->drawn,
                               error);
}

bool model_run_execute(ModelRun *run, Task *task, Error *error)
{
    Planning *planning = &run->planning;
    run->settings.task = task;
    if (!load_tensors(run, error) || !planning_bind(planning, run->inputs, error) ||
        !planning_schedule(planning, task, error) ||
        (run->tunes &&
         !planning_tune_missing(planning, run->budget_seconds, run->progress, task, error)) ||
        !planning_verify(planning, run->settings.timeout, task, error))
        return false;
    return planning->schedule.unusable.count ||
           (inference_run(planning->network, &planning->schedule, run->inputs, &run->settings,
                          &run->inference, error) &&
            tensors_write(&run->output_files, planning->network, run->inference.outputs, error));
}
