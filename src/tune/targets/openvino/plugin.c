// What comes before the plugin's trials: the first compile, the rows, and their candidates.
#include "base/clock.h"
#include "base/number.h"
#include "openvino/outputs.h"
#include "tune/targets/openvino/plugin_internal.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

// A trial may build every kernel anew, where the first compile found them in the driver's cache.
#define LEAST_TIMEOUT_SECONDS 60.0
#define TIMEOUT_FACTOR 10.0
#define LARGEST_PROBING_SHARE 0.5
#define LARGEST_CLOSING_SHARE 0.3
// Four compiles, and their inferences.
#define CLOSING_COMPILES 5.0

// So few kernels are sooner tried than probed.
enum { MOST_UNPROBED = 4 };

static const char *const kinds[] = {"CONVOLUTION", "FULLY_CONNECTED"};

void plugin_tuning_init(PluginTuning *tuning)
{
    *tuning = (PluginTuning){{&plugin_target, tuning, .seed = 1, .started = clock_now()}};
}

// A named row brings all those that share its key.
static bool choose_rows(PluginTuning *tuning, Error *error)
{
    const OvCompiled *start = tuning->start;
    SCOPED_STRINGS Strings keys = {0};
    vector_each (row, &tuning->rows) {
        const OvLayer *layer = openvino_layer_named(start, *row);
        int64_t number;
        if (!layer && number_parse_integer(*row, 1, (int64_t)start->layers.count, &number, error))
            layer = &start->layers.items[number - 1];
        if (!layer)
            return error_set(error, ERROR_USAGE, "no layer is named '%s'; `layers` lists them",
                             *row);
        if (!layer->key)
            return error_set(error, ERROR_USAGE, "%s can't be tuned: %s", layer->name,
                             openvino_cache_use_reason(layer->cache_use));
        strings_add(&keys, layer->key);
    }
    OvCacheUse use = OV_OTHER_KIND;
    vector_each (layer, &start->layers) {
        if (layer->key && (!keys.count || strings_contain(&keys, layer->key)))
            vector_push(&tuning->layers, layer);
        use = layer->cache_use > use ? layer->cache_use : use;
    }
    return tuning->layers.count || error_set(error, ERROR_INPUT, "no layer of %s can be tuned: %s",
                                             tuning->model.model, openvino_cache_use_reason(use));
}

// Lists the kernels that --kernel names.
static bool match_kernels(PluginTuning *tuning, Error *error)
{
    for (size_t k = 0; k < COUNT_OF(kinds) && tuning->kernels.count; k++) {
        SCOPED_STRINGS Strings names = {0};
        if (!openvino_kernel_names(tuning->model.installation, kinds[k], &names, error))
            return false;
        vector_each (name, &names)
            if (strings_match(&tuning->kernels, *name))
                strings_add(&tuning->unprobed[k], *name);
    }
    vector_each (pattern, &tuning->kernels) {
        bool matches = false;
        for (size_t k = 0; k < COUNT_OF(kinds); k++)
            vector_each (name, &tuning->unprobed[k])
                matches |= fnmatch(*pattern, *name, 0) == 0;
        if (!matches)
            return error_set(error, ERROR_USAGE, "--kernel: no kernel of the plugin matches '%s'",
                             *pattern);
    }
    return true;
}

static Wait wait_for_share(const PluginTuning *tuning, Task *task, double share)
{
    double budget = tuning->request.budget_seconds;
    return (Wait){task, .deadline = budget > 0 ? tuning->request.started + share * budget : 0};
}

static bool find_candidates(PluginTuning *tuning, const Wait *wait, Error *error)
{
    tuning->candidates = openvino_candidates_open(tuning->model.installation, tuning->model.device);
    if (tuning->kernels.count && tuning->unprobed[0].count <= MOST_UNPROBED &&
        tuning->unprobed[1].count <= MOST_UNPROBED)
        return true;
    if (openvino_probe_kernels(tuning->candidates, &tuning->model, tuning->start, wait, error))
        return true;
    if (error->code != ERROR_INTERRUPTED || task_cancelled(wait->task))
        return false;
    task_note(wait->task,
              "Half the budget is too little to find all the kernels that accept these layers, so "
              "only those that the model runs are tried. `tune --dry-run` finds them, once and for "
              "all.");
    for (size_t k = 0; k < COUNT_OF(kinds); k++)
        strings_free(&tuning->unprobed[k]);
    vector_each (layer, &tuning->start->layers)
        if (layer->key)
            strings_add(&tuning->unprobed[strcmp(layer->kind, kinds[0]) != 0], layer->kernel);
    return true;
}

char *plugin_fingerprint(const OvInstallation *installation)
{
    return xasprintf("%016" PRIx64, installation->build);
}

static bool begin(PluginTuning *tuning, bool only_reads, Error *error)
{
    tuning->fingerprint = plugin_fingerprint(tuning->model.installation);
    tuning->model.seed = (uint32_t)tuning->request.seed;
    return (plugin_check_filters(&tuning->config_filters, error) ||
            error_prefix(error, "--config")) &&
           match_kernels(tuning, error) && plugin_cache_open(tuning, only_reads, error);
}

static bool check_start(PluginTuning *tuning, Error *error)
{
    if (tuning->start->stand_ins)
        return error_set(error, ERROR_INPUT,
                         "%s has open sizes, for which the plugin changes its kernels as it runs: "
                         "to tune it, give --batch or --shape",
                         tuning->model.model);
    return choose_rows(tuning, error);
}

// Twice: outputs that are the same for other inputs would hardly show a wrong kernel.
static bool compile_start(PluginTuning *tuning, Task *task, Error *error)
{
    Wait wait = wait_for_share(tuning, task, 1);
    Worker *worker = worker_new(tuning->model.device, 1);
    OvCompiled *other = NULL;
    double first_seconds;
    task_report(task, -1, -1, "compiling the model");
    tuning->start =
        plugin_compile_timed(tuning, tuning->cache, 0, worker, &wait, &first_seconds, error);
    tuning->model.seed++;
    if (tuning->start && check_start(tuning, error))
        other = plugin_compile_timed(tuning, tuning->cache, 0, worker, &wait,
                                     &tuning->compile_seconds, error);
    tuning->model.seed--;
    worker_free(worker);
    if (!other && error->code == ERROR_INTERRUPTED && !task_cancelled(task))
        error_set(error, ERROR_USAGE,
                  "the budget is too small: it ran out before the first trial, and each trial "
                  "compiles the whole model");
    if (!other)
        return false;
    tuning->check.blind = openvino_outputs_blind(tuning->start, other);
    openvino_compiled_free(other);
    if (tuning->request.timeout_seconds == 0)
        tuning->request.timeout_seconds = LEAST_TIMEOUT_SECONDS + TIMEOUT_FACTOR * first_seconds;
    return true;
}

bool plugin_tuning_run(PluginTuning *tuning, Task *task, TuneProgress *progress, TuneResult *result,
                       Error *error)
{
    TuneRequest *request = &tuning->request;
    Wait probing = wait_for_share(tuning, task, LARGEST_PROBING_SHARE);
    if (!begin(tuning, false, error) || !compile_start(tuning, task, error) ||
        !find_candidates(tuning, &probing, error))
        return false;
    tuning->model.seconds = request->timeout_seconds;
    request->reserved_seconds = fmin(CLOSING_COMPILES * tuning->compile_seconds,
                                     LARGEST_CLOSING_SHARE * request->budget_seconds);
    return tuner_run(request, task, progress, result, error) &&
           plugin_check_network(tuning, task, result, error);
}

bool plugin_tuning_dry_run(PluginTuning *tuning, Task *task, DryRun *result, Error *error)
{
    if (!begin(tuning, true, error))
        return false;
    OvRequest request = tuning->model;
    request.cache = tuning->cache;
    tuning->start = openvino_compile(&request, &(Wait){task}, error);
    return tuning->start && check_start(tuning, error) &&
           find_candidates(tuning, &(Wait){task}, error) &&
           tuner_dry_run(&tuning->request, task, result, error);
}

bool plugin_tuning_race(PluginTuning *tuning, Race *race, Task *task, Error *error)
{
    if (!begin(tuning, true, error) || !compile_start(tuning, task, error) ||
        !find_candidates(tuning, &(Wait){task}, error))
        return false;
    tuning->model.seconds = tuning->request.timeout_seconds;
    return race_run(race, &tuning->request, task, error);
}

void plugin_tuning_free(PluginTuning *tuning)
{
    free(tuning->fingerprint);
    tune_request_free(&tuning->request);
    cache_release(tuning->cache);
    Strings *lists[] = {&tuning->rows, &tuning->kernels, &tuning->config_filters,
                        &tuning->unprobed[0], &tuning->unprobed[1]};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        strings_free(lists[i]);
    vector_each (record, &tuning->records)
        free(record->name);
    vector_each (winner, &tuning->winners)
        free(winner->value);
    vector_free(&tuning->records);
    vector_free(&tuning->winners);
    vector_free(&tuning->layers);
    free(tuning->check.taken_back);
    openvino_compiled_free(tuning->start);
    openvino_candidates_free(tuning->candidates);
}
