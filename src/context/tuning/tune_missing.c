// Tuning on behalf of another job: `bench` and `run` do it on a miss, in mode tune-and-cache.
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
} MissingLayers;

static bool begin_tuning(void *context, Error *error)
{
    MissingLayers *missing = context;
    LayerTuning *tuning = &missing->tuning;
    if (!tuning_init(tuning, missing->context, error))
        return false;
    tuning->request.budget_seconds = missing->budget_seconds;
    tuning->layers = layer_list_copy(missing->layers);
    const Device *device = context_real_device(missing->context, error);
    if (device && tuning_add_device(tuning, missing->context, device, NULL, error))
        missing->progress = tuning_show(tuning, missing->context, missing->shown);
    return missing->progress;
}

static void end_progress(void *progress)
{
    ((TuneProgress *)progress)->phase = TUNING_PHASE_ENDED;
}

static double usual_budget(const LayerList *layers)
{
    SCOPED_WITH(map_free) Map distinct = {0};
    vector_each (layer, layers) {
        SCOPED char *spec = spec_format(&layer->layer);
        map_set(&distinct, spec, 0);
    }
    return SECONDS_TO_START + SECONDS_PER_LAYER * (double)distinct.count;
}

bool tune_missing(Task *task, Context *context, TuneProgress **shown, const LayerList *layers,
                  double budget_seconds, Error *error)
{
    if (layers->count == 0)
        return true;
    MissingLayers missing = {context, shown, .layers = layers};
    missing.budget_seconds = budget_seconds > 0 ? budget_seconds : usual_budget(layers);
    SCOPED_WITH(tune_result_free) TuneResult result = {0};
    bool ok = task_ask_owner(task, begin_tuning, &missing, error) &&
              tuning_run(&missing.tuning, task, missing.progress, &result, error) &&
              task_continue(task, error);
    vector_each (item, &result.items)
        if (ok && !item->winner)
            task_note(task, "%s was not tuned: %s", item->name,
                      item->problem ? item->problem : "the time ran out");
    if (missing.progress)
        task_call_owner(task, end_progress, missing.progress);
    layer_tuning_free(&missing.tuning);
    return ok;
}
