// Tuning a model or a single layer.
#include "api/internal.h"

#include "context/tuning.h"
#include "measure/candidate.h"

#include <math.h>

typedef struct {
    tunescope_model *model;
    double seconds;
    int64_t trials;
    bool has_result;
} TuneCall;

static bool tune(void *state, Task *task, Error *error)
{
    TuneCall *call = state;
    if (!isfinite(call->seconds) || call->seconds < 0 || call->trials < 0 ||
        (call->seconds == 0 && call->trials == 0))
        return error_set(error, ERROR_USAGE,
                         "tuning needs a time or a number of trials, and neither may be negative");
    Context *core = api_open(call->model);
    const Device *device = context_real_device(core, error);
    if (!device)
        return false;
    LayerTuning tuning;
    bool ok = tuning_init(&tuning, core, error) && candidates_can_run(tuning.catalog, error) &&
              tuning_add_device(&tuning, core, device, NULL, error);
    tuning.request.budget_seconds = call->seconds;
    tuning.request.most_trials = call->trials;
    tuning.layers = layer_list_copy(&core->layers);
    TuneProgress *progress = NULL;
    TuneResult result = {0};
    call->has_result =
        ok && layer_tuning_check_sizes(&tuning, error) &&
        tuning_run(&tuning, task, tuning_show(&tuning, core, &progress), &result, error);
    call->model->tuning = (tunescope_tuning){result.trials, result.winners, result.failed,
                                             result.unreached, result.seconds};
    tune_result_free(&result);
    tune_progress_free(progress);
    layer_tuning_free(&tuning);
    return call->has_result && task_continue(task, error);
}

tunescope_status tunescope_tune(tunescope_model *model, double seconds, int64_t trials,
                                const tunescope_tuning **result)
{
    if (result)
        *result = NULL;
    if (!model)
        return api_fail_null(__func__);
    TuneCall call = {model, seconds, trials};
    tunescope_status status = api_call(&(ApiCall){model->context, tune, &call, true});
    if (status == TUNESCOPE_ERROR_CANCELLED && !call.has_result)
        model->tuning = (tunescope_tuning){0};
    if (result && (call.has_result || status == TUNESCOPE_ERROR_CANCELLED))
        *result = &model->tuning;
    if (status != TUNESCOPE_OK || !model->tuning.failed)
        return status;
    Error error;
    error_set(&error, ERROR_INPUT, "no kernel passed for %lld layer%s: see tunescope_note",
              (long long)model->tuning.failed, text_plural((size_t)model->tuning.failed));
    api_fail(&error);
    return TUNESCOPE_ERROR_NO_KERNEL;
}
