#include "context/tuning/tune_missing.h"

#include "base/map.h"
#include "context/tuning/tuning.h"
#include "layer/spec.h"

#define SECONDS_PER_LAYER 4.0
#define SECONDS_TO_START 6.0

typedef struct {
    Context *context;
    TuneProgress **shown;
    LayerTuning tuning;
    const LayerList *layers;
    double budget_seconds;
    TuneProgress *progress; // NULL after an error
    Error *error;
} MissingLayers;

static void begin_tuning(void *context)
{
    MissingLayers *missing = context;
    LayerTuning *tuning = &missing->tuning;
    if (!tuning_init(tuning, missing->context, missing->error))
        return;
    tuning->request.budget_seconds = missing->budget_seconds;
    tuning->layers = layer_list_copy(missing->layers);
    const Device *device = context_real_device(missing->context, missing->error);
    if (device && tuning_add_device(tuning, missing->context, device, NULL, missing->error))
        missing->progress = tuning_show(tuning, missing->context, missing->shown);
}

static void end_progress(void *progress)
{
    ((TuneProgress *)progress)->phase = TUNING_PHASE_ENDED;
}

static double usual_budget(const LayerList *layers)
{
    Map distinct = {0};
    vector_each (layer, layers) {
        SCOPED char *spec = spec_format(&layer->layer);
        map_set(&distinct, spec, 0);
    }
    double seconds = SECONDS_TO_START + SECONDS_PER_LAYER * (double)distinct.count;
    map_free(&distinct);
    return seconds;
}

bool tune_missing(Task *task, Context *context, TuneProgress **shown, const LayerList *layers,
                  double budget_seconds, Error *error)
{
    if (layers->count == 0)
        return true;
    MissingLayers missing = {.context = context,
                             .shown = shown,
                             .layers = layers,
                             .budget_seconds =
                                 budget_seconds > 0 ? budget_seconds : usual_budget(layers),
                             .error = error};
    task_call_owner(task, begin_tuning, &missing);
    TuneResult result = {0};
    bool ok = missing.progress &&
              tuning_run(&missing.tuning, task, missing.progress, &result, error) &&
              task_continue(task, error);
    vector_each (item, &result.items)
        if (ok && !item->winner)
            task_note(task, "%s was not tuned: %s", item->name,
                      item->problem ? item->problem : "the time ran out");
    if (missing.progress)
        task_call_owner(task, end_progress, missing.progress);
    tune_result_free(&result);
    layer_tuning_free(&missing.tuning);
    return ok;
}
