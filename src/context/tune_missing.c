#include "context/tune_missing.h"

#include "base/map.h"
#include "context/tuning.h"
#include "layer/spec.h"

#define SECONDS_PER_LAYER 4.0
#define SECONDS_TO_START 6.0

typedef struct {
    Context *context;
    TuneProgress **shown;
    TuneRequest request;
    const LayerList *layers;
    double budget_seconds;
    TuneProgress *progress; // NULL after an error
    Error *error;
} Opening;

static void open_request(void *context)
{
    Opening *opening = context;
    if (!request_init(&opening->request, opening->context, opening->error))
        return;
    opening->request.budget_seconds = opening->budget_seconds;
    vector_each (layer, opening->layers)
        layer_list_add(&opening->request.layers, layer->name, &layer->layer);
    const Device *device = context_real_device(opening->context, opening->error);
    if (device &&
        request_add_device(&opening->request, opening->context, device, NULL, opening->error))
        opening->progress =
            request_open_progress(&opening->request, opening->context, opening->shown);
}

static void end_progress(void *progress)
{
    ((TuneProgress *)progress)->phase = TUNING_PHASE_ENDED;
}

static double usual_budget(const LayerList *layers)
{
    Map distinct = {0};
    vector_each (layer, layers) {
        char *spec = spec_format(&layer->layer);
        map_set(&distinct, spec, 0);
        free(spec);
    }
    double seconds = SECONDS_TO_START + SECONDS_PER_LAYER * (double)distinct.count;
    map_free(&distinct);
    return seconds;
}

static void note_gaps(Task *task, const cJSON *report)
{
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(report, "layers"))
        if (!*json_string(row, "kernel"))
            task_note(task, "%s was not tuned: %s", json_string(row, "name"),
                      *json_string(row, "problem") ? json_string(row, "problem")
                                                   : "the time ran out");
}

bool tune_missing(Task *task, Context *context, TuneProgress **shown, const LayerList *layers,
                  double budget_seconds, Error *error)
{
    if (layers->count == 0)
        return true;
    Opening opening = {.context = context,
                       .shown = shown,
                       .layers = layers,
                       .budget_seconds = budget_seconds > 0 ? budget_seconds : usual_budget(layers),
                       .error = error};
    task_call_owner(task, open_request, &opening);
    cJSON *report = cJSON_CreateObject();
    bool ok = opening.progress &&
              request_run(&opening.request, task, opening.progress, report, error) &&
              task_continue(task, error);
    if (ok)
        note_gaps(task, report);
    if (opening.progress)
        task_call_owner(task, end_progress, opening.progress);
    cJSON_Delete(report);
    tune_request_free(&opening.request);
    return ok;
}
