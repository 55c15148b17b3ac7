// `explain`, `key` and `kernel configs` for OpenVINO's layers.
#include "command/openvino/handlers.h"

#include "command/times/describe.h"
#include "command/workspace.h"
#include "context/openvino_explanation.h"

#include <string.h>

enum { DEFAULT_LIMIT = 40 };

typedef struct {
    OvExplanation *explanation;
    bool probes;
    // Of `kernel configs`.
    char *kernel;
    int64_t from, limit;
    const OvVerdict *verdict;
} RowQuery;

static void describe_row(const OvCompilation *compilation, const OvLayer *layer, cJSON *data)
{
    openvino_describe_layer(compilation->compiled, layer, data);
    json_add_string(data, "catalog", "openvino");
    json_add_string(data, "openvino", compilation->request.installation->version);
    json_add_string(data, "device", compilation->request.device->name);
    cJSON_AddBoolToObject(data, "simulated", compilation->compiled->simulated);
    json_add_integer(data, "units", compilation->request.device->compute_units);
    json_add_string(data, "section", layer->kind);
    cJSON_AddBoolToObject(data, "reads_cache", layer->key != NULL);
    SCOPED_STRINGS Strings others = compilation_rows_with_same_key(compilation, layer);
    json_add_strings(data, "same_key", &others);
}

static void add_config(const OvConfig *config, cJSON *configs)
{
    cJSON *row = json_append_object(configs);
    json_add_integer(row, "index", config->index);
    json_add_string(row, "configuration", config->config);
}

static void describe_usability(const OvVerdict *verdict, cJSON *row)
{
    json_add_string(row, "kernel", verdict->kernel);
    cJSON_AddBoolToObject(row, "usable", verdict->usable);
    json_add_owned(row, "reason", verdict->usable ? NULL : openvino_why_refused(verdict));
    cJSON_AddItemToObject(row, "reasons", reasons_to_json(&verdict->reasons));
    json_add_string(row, "reasons_from", verdict->reasons.count ? CLDNN_RELEASE : NULL);
    json_add_integer(row, "indices_probed", verdict->candidate ? verdict->candidate->probed : 0);
    cJSON_AddBoolToObject(row, "complete", verdict->candidate && verdict->candidate->complete);
}

static void release(void *state)
{
    SCOPED RowQuery *query = state;
    openvino_explanation_free(query->explanation);
    free(query->kernel);
}

static Job *start(JobType type, RowQuery query)
{
    RowQuery *state = xmalloc(sizeof *state);
    *state = query;
    // Probing falls back to the real GPU where simulating it gives other choices.
    type.uses_device = query.probes && !query.explanation->compilation->compiled->simulated;
    type.only_reads = !query.probes;
    return job_new(&type, state);
}

static bool explain_work(Task *task, void *state, Error *error)
{
    const RowQuery *query = state;
    return openvino_explanation_run(query->explanation, query->probes, task, error);
}

static bool explain_finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)error;
    const OvExplanation *explanation = ((RowQuery *)state)->explanation;
    const OvLayer *layer = explanation->layer;
    cJSON *data = outcome->data;
    describe_row(explanation->compilation, layer, data);
    cJSON *candidates = cJSON_AddArrayToObject(data, "candidates");
    vector_each (verdict, &explanation->verdicts) {
        cJSON *row = json_append_object(candidates);
        describe_usability(verdict, row);
        cJSON *configs = cJSON_AddArrayToObject(row, "configs");
        if (verdict->candidate)
            vector_each (config, &verdict->candidate->configs)
                add_config(config, configs);
    }
    bool obeyed = layer->entry.state == OV_ENTRY_OBEYED;
    cJSON *chosen = cJSON_AddObjectToObject(data, "chosen");
    json_add_string(chosen, "kernel", layer->kernel);
    json_add_integer(chosen, "index", obeyed ? layer->entry.index : -1);
    json_add_string(chosen, "configuration", layer->config);
    json_add_string(chosen, "source", obeyed ? "cache" : "priority");
    json_add_string(data, "why", explanation->why);
    SCOPED_WITH(timed_row_free)
    TimedRow timed =
        timed_row_of_plugin_layer(layer, explanation->compilation->request.installation);
    // Without a probe, the other kernels aren't known to be unusable.
    if (layer->key && !openvino_explanation_needs_probe(explanation))
        describe_evidence(workspace->context, &timed, data);
    if (explanation->compilation->compiled->stand_ins)
        outcome_note(outcome, "the model has open sizes, which few kernels accept; --batch or "
                              "--shape gives other keys and candidates");
    if (openvino_explanation_needs_probe(explanation))
        outcome_note(outcome,
                     "the other candidates aren't known yet; without --brief they are probed");
    return true;
}

static bool names_one_row(const Invocation *invocation, Error *error)
{
    return invocation->arguments.count == 1 ||
           error_set(error, ERROR_USAGE,
                     "under the openvino catalog a layer is one row of the open model, by its name "
                     "or number, since the whole graph decides its kernel");
}

bool openvino_explain_row(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                          Error *error)
{
    RowQuery query = {0};
    if (!names_one_row(invocation, error) ||
        !(query.explanation = openvino_explanation_new(workspace->context,
                                                       invocation_argument(invocation, 0), error)))
        return false;
    query.probes =
        !invocation_has(invocation, "brief") && openvino_explanation_needs_probe(query.explanation);
    outcome->job =
        start((JobType){explain_work, explain_finish, release, .returns_number = true}, query);
    return true;
}

bool openvino_show_key(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    const OvCompilation *compilation = workspace->context->openvino.latest;
    const OvLayer *layer =
        names_one_row(invocation, error)
            ? compilation_find_layer_or_key(compilation, invocation_argument(invocation, 0), error)
            : NULL;
    if (!layer)
        return false;
    describe_row(compilation, layer, outcome->data);
    json_add_owned(outcome->data, "why", openvino_why_no_lookup(layer));
    outcome->status = layer->key ? STATUS_OK : STATUS_NO;
    return true;
}

static bool configs_work(Task *task, void *state, Error *error)
{
    RowQuery *query = state;
    query->verdict = openvino_explanation_configs(query->explanation, query->kernel,
                                                  query->from + query->limit, task, error);
    return query->verdict;
}

static bool configs_finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    const RowQuery *query = state;
    const OvLayer *layer = query->explanation->layer;
    cJSON *data = outcome->data;
    json_add_string(data, "name", layer->name);
    describe_usability(query->verdict, data);
    json_add_string(data, "running",
                    strcmp(query->kernel, layer->kernel) == 0 ? layer->config : NULL);
    cJSON *configs = cJSON_AddArrayToObject(data, "configs");
    SCOPED OvConfigPage page = {0};
    int64_t next = openvino_page_configs(query->verdict, query->from, query->limit, &page);
    vector_each (config, &page)
        add_config(*config, configs);
    cJSON_AddItemToObject(data, "next",
                          next < 0 ? cJSON_CreateNull() : cJSON_CreateNumber((double)next));
    outcome->status = query->verdict->usable ? STATUS_OK : STATUS_NO;
    return true;
}

bool openvino_list_configs(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                           Error *error)
{
    RowQuery query = {.probes = true, .limit = DEFAULT_LIMIT};
    if (!invocation_integer(invocation, "from", 0, OV_MOST_INDICES - 1, &query.from, error) ||
        !invocation_integer(invocation, "limit", 1, INT32_MAX, &query.limit, error) ||
        !(query.explanation = openvino_explanation_new(workspace->context,
                                                       invocation_argument(invocation, 0), error)))
        return false;
    const OvLayer *layer = query.explanation->layer;
    if (!layer->key) {
        error_set(error, ERROR_USAGE, "no index applies to %s: %s", layer->name,
                  openvino_cache_use_reason(layer->cache_use));
        openvino_explanation_free(query.explanation);
        return false;
    }
    const char *kernel = invocation_argument(invocation, 1);
    query.kernel = xstrdup(kernel ? kernel : layer->kernel);
    outcome->job = start((JobType){configs_work, configs_finish, release}, query);
    return true;
}

bool openvino_refuse_list(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                          Error *error)
{
    (void)workspace, (void)outcome;
    return error_set(
        error, ERROR_USAGE,
        "'%s' doesn't work on OpenVINO, which only a cache entry can steer; 'bench "
        "LAYER --kernel KERNEL' tries a kernel, and 'cache set LAYER KERNEL INDEX' keeps it",
        invocation->command->name);
}

bool openvino_refuse_what_if(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                             Error *error)
{
    (void)workspace, (void)invocation, (void)outcome;
    return error_set(error, ERROR_USAGE,
                     "'what-if' doesn't work on OpenVINO, which doesn't say why a kernel refuses a "
                     "layer; under 'catalog cldnn' it answers for " CLDNN_RELEASE
                     ", given the layer's key");
}
