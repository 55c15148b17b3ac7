#include "context/times/race_job.h"

#include "context/model/model_plan.h"
#include "context/tuning/plugin_tuning.h"
#include "context/tuning/tuning.h"
#include "select/snapshot.h"

typedef struct {
    LayerTuning tuning;
    Snapshot *snapshot;
    ModelChoices *choices; // may be NULL
} LayerRace;

static TuneConfig chosen_for_layer(const TargetItem *item, const char *name, void *job)
{
    LayerRace *race = ((RaceJob *)job)->state;
    Selector selector = *snapshot_selector(race->snapshot);
    selector.planned = model_choices_find(race->choices, name);
    return layer_item_chosen(item, &selector);
}

static bool run_layers(RaceJob *job, Task *task, Error *error)
{
    return layer_tuning_load(&((LayerRace *)job->state)->tuning, error) &&
           race_run(&job->race, job->request, task, error);
}

static void release_layers(void *state)
{
    SCOPED LayerRace *race = state;
    layer_tuning_free(&race->tuning);
    snapshot_free(race->snapshot);
    model_choices_release(race->choices);
}

bool race_prepare_layers(RaceJob *job, const Strings *arguments, Error *error)
{
    Context *context = job->context;
    LayerRace *race = job->state = xcalloc(1, sizeof *race);
    LayerTuning *tuning = &race->tuning;
    job->request = &tuning->request;
    job->run = run_layers;
    job->release = release_layers;
    job->race.chosen = chosen_for_layer;
    Selector selector;
    if (!tuning_init(tuning, context, error) || !candidates_can_run(tuning->catalog, error) ||
        !context_find_layers(context, arguments, &tuning->layers, error) ||
        !context_selector(context, &selector, error) ||
        !tuning_add_device(tuning, context, job->device, NULL, error) ||
        !layer_tuning_check_sizes(tuning, error))
        return false;
    // A force decides the choice, and leaves the others usable.
    strings_free(&tuning->forced);
    tuning->request.timeout_seconds = DEFAULT_TIMEOUT_SECONDS;
    race->snapshot = snapshot_new(&selector);
    race->choices = model_choices_retain(context_choices(context, &selector));
    return true;
}

typedef struct {
    PluginTuning tuning;
    OvCompilation *compilation; // owns what the tuning's model points to
} PluginRace;

static bool run_plugin(RaceJob *job, Task *task, Error *error)
{
    PluginTuning *tuning = &((PluginRace *)job->state)->tuning;
    bool ok = plugin_tuning_race(tuning, &job->race, task, error);
    if (ok && tuning->check.blind)
        strings_printf(&job->notes, "The model's outputs couldn't show a wrong kernel: %s.",
                       tuning->check.blind);
    return ok;
}

static void release_plugin(void *state)
{
    SCOPED PluginRace *race = state;
    plugin_tuning_free(&race->tuning);
    compilation_release(race->compilation);
}

bool race_prepare_plugin(RaceJob *job, const Strings *arguments, Error *error)
{
    PluginRace *race = job->state = xcalloc(1, sizeof *race);
    plugin_tuning_init(&race->tuning);
    job->request = &race->tuning.request;
    job->run = run_plugin;
    job->release = release_plugin;
    if (!strings_contain(arguments, "all"))
        race->tuning.rows = strings_copy(arguments);
    // Like a dry run, it writes no cache.
    return (race->compilation = context_new_compilation(job->context, NULL, error)) &&
           plugin_tuning_prepare(&race->tuning, job->context, race->compilation, NULL, true, error);
}

typedef struct {
    const RaceJob *job;
    const cJSON *lines;
} RaceLines;

static void keep_on_owner(void *context)
{
    const RaceLines *kept = context;
    context_keep_timings(kept->job->context, kept->job->device, kept->lines);
}

static void keep_lines(const cJSON *lines, Task *task, void *job)
{
    task_call_owner(task, keep_on_owner, &(RaceLines){job, lines});
}

bool race_job_prepare(RaceJob *job, RacePreparation *prepare, const Strings *arguments,
                      Error *error)
{
    if (!(job->device = context_real_device(job->context, error)))
        return false;
    job->sources = time_sources_retain(context_time_sources(job->context));
    job->race = (Race){job->sources.known, .configs = 1, .keep = keep_lines, .context = job};
    return prepare(job, arguments, error);
}

bool race_job_run(RaceJob *job, Task *task, Error *error)
{
    if (!(job->run ? job->run(job, task, error) : race_run(&job->race, job->request, task, error)))
        return false;
    // The times stand without it.
    Roofline measured;
    if (job->sources.roofline.gflops <= 0 && !device_is_simulated(job->device) &&
        roofline_measure_alone(job->device, task, &measured, IGNORE_ERROR))
        job->sources.roofline = measured;
    return true;
}

void race_job_free(RaceJob *job)
{
    race_free(&job->race);
    if (job->release)
        job->release(job->state);
    time_sources_release(&job->sources);
    strings_free(&job->notes);
}
