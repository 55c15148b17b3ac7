#include "command/model/tuning.h"

#include "base/clock.h"
#include "context/tuning.h"

#include <float.h>
#include <math.h>
#include <string.h>

// Of the budget, for the reorders. A small one gives more: starting a worker and building one
// kernel takes seconds, and with less they would never be reached.
#define REORDERS_SHARE 0.1
#define LARGEST_REORDERS_SHARE (1.0 / 3)
#define LEAST_REORDERS_SECONDS 3.0

enum { REORDER_TRIALS = 4 };

// With any of these, the run doesn't decide the plan, or isn't meant to try the reorders' kernels.
static bool is_partial(const Workspace *workspace, const Invocation *invocation)
{
    static const char *const options[] = {"config", "kernel", "shard", "stale"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (invocation_has(invocation, options[i]))
            return true;
    vector_each (argument, &invocation->arguments)
        if (context_means_all(workspace->context, *argument))
            return false;
    return true;
}

ModelTuning *model_tuning_new(Workspace *workspace, const Invocation *invocation,
                              TuneRequest *request)
{
    if (!workspace->context->model || invocation_has(invocation, "devices") ||
        invocation_has(invocation, "dry-run"))
        return NULL;
    ModelTuning *tuning = xmalloc(sizeof *tuning);
    // Layers that were edited beyond the model's are tuned as a plain list.
    Error unused;
    if (!planning_begin(&tuning->planning, workspace->context, &unused)) {
        model_tuning_free(tuning);
        return NULL;
    }
    tuning->with_reorders = !is_partial(workspace, invocation);
    double budget = tuning->with_reorders ? request->budget_seconds : 0;
    tuning->reorder_seconds = fmax(REORDERS_SHARE * budget,
                                   fmin(LEAST_REORDERS_SECONDS, LARGEST_REORDERS_SHARE * budget));
    request->budget_seconds -= tuning->reorder_seconds;
    return tuning;
}

void model_tuning_free(ModelTuning *tuning)
{
    if (tuning)
        planning_free(&tuning->planning);
    free(tuning);
}

// A time that is null counts as 0.
static void add_figure(cJSON *object, const cJSON *more, const char *name)
{
    if (json_number(more, name) > 0)
        cJSON_ReplaceItemInObject(
            object, name, cJSON_CreateNumber(json_number(object, name) + json_number(more, name)));
}

static void merge_reports(cJSON *report, const cJSON *more)
{
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(more, "layers"))
        cJSON_AddItemToArray(json_get(report, "layers"), cJSON_Duplicate(row, true));
    static const char *const figures[] = {"winners", "failed", "unreached", "trials", "seconds"};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        add_figure(report, more, figures[i]);
    // A model is tuned on one device.
    cJSON *totals = json_get(report, "devices")->child;
    add_figure(totals, json_get(more, "devices")->child, "default_time_us");
    add_figure(totals, json_get(more, "devices")->child, "time_us");
    if (strcmp(json_string(more, "ending"), "complete") != 0)
        cJSON_ReplaceItemInObject(report, "ending",
                                  cJSON_CreateString(json_string(more, "ending")));
}

// The explorer keeps showing the layers' progress, so this short run has one of its own.
static bool tune_reorders(const TuneRequest *first, const LayerList *reorders, double started,
                          Task *task, cJSON *report, Error *error)
{
    TuneRequest request = *first;
    request.layers = *reorders;
    // The final plan numbers its reorders anew, so the first one's names mean other layers.
    request.untuned_variants = (LayerList){0};
    request.started = started;
    // They get what is left of the whole budget, which may be nothing.
    double budget = json_number(report, "budget_seconds");
    request.budget_seconds =
        budget > 0 ? fmax(budget - json_number(report, "seconds"), DBL_MIN) : 0;
    request.most_trials = first->most_trials ? first->most_trials : REORDER_TRIALS;
    TuneProgress *progress = tuner_new_progress(&request);
    cJSON *more = cJSON_CreateObject();
    bool ok = tuner_run(&request, task, progress, more, error);
    if (ok)
        merge_reports(report, more);
    cJSON_Delete(more);
    tune_progress_free(progress);
    return ok;
}

static bool was_ended(const cJSON *report)
{
    const char *ending = json_string(report, "ending");
    return strcmp(ending, "interrupted") == 0 || strcmp(ending, "stopped") == 0;
}

// From the plan that no cache has a say in, so that `before` is the same in every run.
static bool find_openings(const Planning *planning, TuneRequest *request, Task *task, Error *error)
{
    Selector plain = {request->catalog, planning->device, &request->forced, &request->denied};
    Schedule schedule = {0};
    task_report(task, -1, -1, "choosing layouts");
    bool ok =
        schedule_select(planning->network, &planning->overrides, &plain, task, &schedule, error);
    vector_each (placement, &schedule.placements)
        if (placement->step)
            layer_list_add(&request->untuned_variants, placement->name, &placement->variant);
    schedule_free(&schedule);
    return ok;
}

bool model_tuning_run(ModelTuning *tuning, TuneRequest *request, Task *task, TuneProgress *progress,
                      cJSON *report, Error *error)
{
    Planning *planning = &tuning->planning;
    if (!find_openings(planning, request, task, error) ||
        !request_run(request, task, progress, report, error))
        return false;
    double ended = clock_now();
    cJSON *budget = json_get(report, "budget_seconds");
    if (cJSON_IsNumber(budget))
        cJSON_SetNumberValue(budget, budget->valuedouble + tuning->reorder_seconds);
    if (!tuning->with_reorders || was_ended(report))
        return true;
    if (!planning_schedule(planning, task, error))
        return error->code == ERROR_INTERRUPTED;
    LayerList reorders = {0};
    vector_each (placement, &planning->schedule.placements)
        if (!placement->step && !schedule_is_tuned(&placement->choice))
            layer_list_add(&reorders, placement->name, &placement->variant);
    bool ok = !reorders.count || tune_reorders(request, &reorders, ended, task, report, error);
    layer_list_free(&reorders);
    return ok;
}
