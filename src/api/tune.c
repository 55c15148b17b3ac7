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
    TuneRequest request;
    bool ok = request_init(&request, core, error) && candidates_can_run(request.catalog, error) &&
              request_add_device(&request, core, device, NULL, error);
    request.budget_seconds = call->seconds;
    request.most_trials = call->trials;
    vector_each (named, &core->layers) {
        layer_list_add(&request.layers, named->name, &named->layer);
        ok = ok && (verdict_layer_fits(&named->layer, device, error) ||
                    error_prefix(error, "%s", named->name));
    }
    TuneProgress *progress = NULL;
    cJSON *report = cJSON_CreateObject();
    call->has_result =
        ok && request_run(&request, task, request_open_progress(&request, core, &progress), report,
                          error);
    call->model->tuning =
        (tunescope_tuning){json_integer(report, "trials"), json_integer(report, "winners"),
                           json_integer(report, "failed"), json_integer(report, "unreached"),
                           json_number(report, "seconds")};
    cJSON_Delete(report);
    tune_progress_free(progress);
    tune_request_free(&request);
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
