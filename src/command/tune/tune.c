#include "base/number.h"
#include "command/model/tuning.h"
#include "command/tune/options.h"
#include "context/tuning.h"
#include "measure/candidate.h"
#include "tune/targets/config_filter.h"

#include <string.h>

#define DEFAULT_BUDGET_SECONDS 30.0

enum { MOST_SHARDS = 100000 };

typedef struct {
    TuneRequest request;
    TuneProgress *progress; // the workspace's; NULL for a dry run
    ModelTuning *model;     // NULL unless a model is open
    cJSON *report;
} Tuning;

static bool tune_work(Task *task, void *state, Error *error)
{
    Tuning *tuning = state;
    if (tuning->model)
        return model_tuning_run(tuning->model, &tuning->request, task, tuning->progress,
                                tuning->report, error);
    if (tuning->progress)
        return request_run(&tuning->request, task, tuning->progress, tuning->report, error);
    return tune_request_load(&tuning->request, error) &&
           tuner_dry_run(&tuning->request, task, tuning->report, error);
}

static void note_outcome(const Tuning *tuning, Outcome *outcome)
{
    const cJSON *report = outcome->data, *device;
    int layers = cJSON_GetArraySize(json_get(report, "layers"));
    int64_t unreached = json_integer(report, "unreached");
    if (layers == 0)
        outcome_note(outcome, tuning->request.only_stale ? "No record is stale."
                                                         : "This shard has no layers.");
    if (unreached > 0)
        outcome_note(outcome,
                     "%s before %lld of %d layers had a winner. Run the command again to go on.",
                     strcmp(json_string(report, "ending"), "budget") == 0
                         ? "The budget is too small: it ran out"
                         : "The run was ended",
                     (long long)unreached, layers);
    cJSON_ArrayForEach (device, json_get(report, "devices"))
        if (json_bool(device, "noisy"))
            outcome_note(outcome,
                         "%s is noisy: a winner's times spread by %.0f%%, which hides smaller "
                         "gains. Stop other work on it, or fix its clock.",
                         json_string(device, "name"), 100 * json_number(device, "noise"));
}

static bool tune_finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    Tuning *tuning = state;
    json_move_members(tuning->report, outcome->data);
    note_outcome(tuning, outcome);
    const cJSON *report = outcome->data;
    bool fruitless = json_integer(report, "unreached") > 0 &&
                     json_integer(report, "winners") == 0 &&
                     strcmp(json_string(report, "ending"), "budget") == 0;
    if (fruitless || json_integer(report, "failed") > 0)
        outcome->status = STATUS_NO;
    return true;
}

static void tune_release(void *state)
{
    Tuning *tuning = state;
    if (tuning->progress)
        tuning->progress->phase = TUNING_PHASE_ENDED;
    model_tuning_free(tuning->model);
    tune_request_free(&tuning->request);
    cJSON_Delete(tuning->report);
    free(tuning);
}

static const JobType tune_job = {tune_work, tune_finish, tune_release, .uses_device = true};
static const JobType dry_run_job = {tune_work, tune_finish, tune_release};

static bool read_shard(const Invocation *invocation, TuneRequest *request, Error *error)
{
    const char *value = invocation_value(invocation, "shard");
    if (!value)
        return true;
    Strings parts = strings_split(value, "/");
    bool ok = parts.count == 2 &&
              number_parse_integer(parts.items[1], 1, MOST_SHARDS, &request->shards, error) &&
              number_parse_integer(parts.items[0], 1, request->shards, &request->shard, error);
    strings_free(&parts);
    return ok || error_set(error, ERROR_USAGE,
                           "--shard takes I/N, with I from 1 to N, such as 2/4; not '%s'", value);
}

static bool read_limits(const Invocation *invocation, TuneRequest *request, Error *error)
{
    int strategy = STRATEGY_GUIDED;
    int64_t seed = (int64_t)request->seed;
    if (!invocation_choice(invocation, "strategy", &strategy_names, &strategy, error) ||
        !invocation_integer(invocation, "seed", 0, INT64_MAX, &seed, error) ||
        !invocation_integer(invocation, "trials", 1, INT32_MAX, &request->most_trials, error) ||
        !invocation_integer(invocation, "workers", 1, MOST_TUNING_WORKERS, &request->workers,
                            error))
        return false;
    request->strategy = (Strategy)strategy;
    request->seed = (uint64_t)seed;
    if (!request->most_trials && request->strategy != STRATEGY_EXHAUSTIVE)
        request->budget_seconds = DEFAULT_BUDGET_SECONDS;
    return invocation_duration(invocation, "budget", &request->budget_seconds, error) &&
           invocation_duration(invocation, "timeout", &request->timeout_seconds, error);
}

static bool read_options(const Invocation *invocation, TuneRequest *request, Error *error)
{
    request->only_stale = invocation_has(invocation, "stale");
    request->fresh = invocation_has(invocation, "fresh");
    request->overwrite = invocation_has(invocation, "overwrite");
    list_option(invocation, "config", &request->config_filters);
    return read_limits(invocation, request, error) && read_shard(invocation, request, error) &&
           kernel_option(invocation, request->catalog, &request->kernels, error) &&
           (config_filters_check(&request->config_filters, request->catalog, error) ||
            error_prefix(error, "--config"));
}

static bool add_wished_devices(Workspace *workspace, const char *wish, const char *journal,
                               TuneRequest *request, Error *error)
{
    bool all = strcasecmp(wish, "all") == 0;
    const Device *named = context_find_device(workspace->context, all ? "0" : wish, error);
    if (!named)
        return error_prefix(error, "--devices");
    if (named->profile_path)
        return error_set(error, ERROR_DEVICE, "--devices: %s is a profile, which can't run kernels",
                         wish);
    vector_each (device, &workspace->context->devices)
        if ((*device == named || (all && !(*device)->profile_path)) &&
            !request_add_device(request, workspace->context, *device, journal, error))
            return false;
    return true;
}

static bool read_devices(Workspace *workspace, const Invocation *invocation, TuneRequest *request,
                         Error *error)
{
    const char *journal = invocation_value(invocation, "journal");
    Strings controls = {0};
    list_option(invocation, "devices", &controls);
    const Device *current = controls.count ? NULL
                            : invocation_has(invocation, "dry-run")
                                ? context_device(workspace->context, error)
                                : context_real_device(workspace->context, error);
    bool ok = controls.count ||
              (current && request_add_device(request, workspace->context, current, journal, error));
    vector_each (wish, &controls)
        ok = ok && add_wished_devices(workspace, *wish, journal, request, error);
    strings_free(&controls);
    return ok;
}

static bool read_layers(Workspace *workspace, const Invocation *invocation, TuneRequest *request,
                        Error *error)
{
    const Strings *arguments = &invocation->arguments;
    bool all = arguments->count == 1 && context_means_all(workspace->context, arguments->items[0]);
    request->layers_from_cache =
        request->only_stale &&
        (arguments->count == 0 || (all && workspace->context->layers.count == 0));
    if (request->layers_from_cache)
        return true;
    if (arguments->count == 0)
        return error_set(error, ERROR_USAGE, "tune needs the layers to tune, or `all`");
    return context_find_layers(workspace->context, arguments, &request->layers, error);
}

static bool check_layers_fit(const TuneRequest *request, Error *error)
{
    vector_each (group, &request->groups)
        vector_each (layer, &request->layers)
            if (!verdict_layer_fits(&layer->layer, group->devices.items[0], error))
                return error_prefix(error, "%s", layer->name);
    return true;
}

static bool run_tune(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    bool dry_run = invocation_has(invocation, "dry-run");
    if (!dry_run && workspace->tuning && workspace->tuning->phase != TUNING_PHASE_ENDED)
        return error_set(error, ERROR_USAGE,
                         "a tuning is running; `wait` for it, or end it with `tune stop`");
    // A job that has the device may also have the progress, which must not be replaced under it.
    if (!dry_run && !job_may_start(workspace, &tune_job, error))
        return false;
    Tuning *tuning = xmalloc(sizeof *tuning);
    *tuning = (Tuning){.report = cJSON_CreateObject()};
    TuneRequest *request = &tuning->request;
    if (!request_init(request, workspace->context, error) ||
        (!dry_run && !candidates_can_run(request->catalog, error)) ||
        !read_options(invocation, request, error) ||
        !read_layers(workspace, invocation, request, error) ||
        !read_devices(workspace, invocation, request, error) || !check_layers_fit(request, error)) {
        tune_release(tuning);
        return false;
    }
    tuning->model = model_tuning_new(workspace, invocation, request);
    if (!dry_run)
        tuning->progress = request_open_progress(request, workspace->context, &workspace->tuning);
    outcome->job = job_new(dry_run ? &dry_run_job : &tune_job, tuning);
    return true;
}

static const Option tune_options[] = {
    {"budget", "TIME", "For the whole command (default 30s; none with --trials or exhaustive)"},
    {"timeout", "TIME", "After which a launch counts as hung (default 5s)"},
    {"kernel", "GLOB", "Tune only these kernels; repeatable", COMPLETE_KERNEL},
    {"config", "NAME=V/V,...", "Limit tunables to these values"},
    {"strategy", "guided|random|exhaustive", "How to search (default guided)", COMPLETE_CHOICES},
    {"trials", "N", "At most N new trials for each layer"},
    {"seed", "N", "Of the search's random choices (default 1)"},
    {"shard", "I/N", "Tune the I-th of N even parts of the layers, counting from 1"},
    {"devices", "LIST", "Tune on these devices at once, or on all", COMPLETE_DEVICE},
    {"workers", "N", "How many configurations to compile at once (default one for each core)"},
    {"journal", "FILE", "Of the trials (default the cache's name with .journal)", COMPLETE_PATH},
    {"fresh", NULL, "Repeat the trials that the journal already has"},
    {"stale", NULL, "Tune only layers whose record is stale or failed `cache verify`"},
    {"overwrite", NULL, "Also replace pinned records, and other programs' kernels"},
    {"dry-run", NULL, "List the layers, kernels and spaces, and run nothing"},
    {0},
};

const Command tune_commands[] = {
    {"tune", "LAYER... | all", 0, ANY_NUMBER, COMPLETE_LAYER, tune_options,
     "Find the fastest kernel and configuration for layers, and keep them in the cache",
     "Equal layers are tuned once. Each first gets a verified entry, and the rest of the budget "
     "goes where the time is. A winner is written as soon as it is known, and replaces an earlier "
     "run's only when it is faster beyond the noise. Every trial goes to a journal, so the same "
     "command goes on where an interrupted one stopped. With --stale and no layers, it takes "
     "those of the cache's records. Exits with 1 when no kernel passes for some layer, or the "
     "budget is too small for any.",
     run_tune},
    {0},
};
