// `model coverage`: see model/coverage.h.
#include "command/model/commands.h"

#include "command/model/describe.h"
#include "context/cache/caches.h"
#include "layer/spec.h"
#include "model/coverage.h"

// Returns whether there are any.
static bool add_matches(const CacheCoverage *coverage, const Step *step, cJSON *row)
{
    cJSON *rows = cJSON_AddArrayToObject(row, "matches");
    SCOPED_WITH(coverage_matches_free) CoverageMatches matches = coverage_find(coverage, step);
    vector_each (match, &matches) {
        cJSON *item = json_append_object(rows);
        json_add_owned(item, "layer", spec_format(&match->layer));
        json_add_string(item, "units", match->units);
        json_add_string(item, "key", match->key);
        json_add_string(item, "kernel", match->entry->kernel);
        json_add_integer(item, "index", match->entry->index);
        json_add_strings(item, "assumptions", &match->assumptions);
    }
    return rows->child;
}

static void state_assumptions(cJSON *data)
{
    static const char *const assumptions[] = {
        "Layouts: bfyx, b_fs_yx_fsv16 (also from a bfyx input), byxf and yxfb; bf and fb in 2-D.",
        "Padding: a buffer has none, or just what the convolutions that read it need. Extra "
        "padding for one kernel's blocks, and a place inside a concatenation, are not tried.",
        "Fusion: batch normalisation is in the weights; the bias and the activation are fused or "
        "not.",
        "Only convolutions and fully connected layers have entries in Intel's caches.",
    };
    cJSON_AddItemToObject(data, "assumptions",
                          cJSON_CreateStringArray(assumptions, COUNT_OF(assumptions)));
}

void describe_coverage(const Network *network, const Selector *selector, Outcome *outcome)
{
    if (selector->catalog->id != CATALOG_CLDNN || !selector->cache)
        return;
    CacheCoverage coverage = coverage_new(selector->cache, lookup_native_reader(selector->cache),
                                          selector->device->compute_units, network);
    int covered = 0, asked = 0;
    cJSON *row;
    cJSON_ArrayForEach (row, json_get(outcome->data, "layers")) {
        const Step *step = network_find_step(network, json_string(row, "name"));
        if (!step || !layer_has_weights(&step->layer))
            continue;
        covered += add_matches(&coverage, step, row);
        asked++;
    }
    free(coverage.paddings);
    state_assumptions(outcome->data);
    outcome_note(outcome,
                 "Each kernel here assumes the layout bfyx, byxf or b_fs_yx_fsv16, an input with "
                 "no padding or the filter's, and an output with no padding. With other likely "
                 "layouts, padding and fusion, %d of the %d layers with weights have an entry: "
                 "see 'model coverage'.",
                 covered, asked);
}

typedef struct {
    CacheCoverage coverage;
    Model *model;
    Cache *cache;
} CoverageQuery;

static void list_matches(Task *task, void *state, Outcome *outcome)
{
    const CacheCoverage *coverage = &((CoverageQuery *)state)->coverage;
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "layers");
    int64_t covered = 0;
    vector_each (step, &coverage->network->steps) {
        if (!layer_has_weights(&step->layer) || task_cancelled(task))
            continue;
        cJSON *row = json_append_object(rows);
        json_add_string(row, "name", step->name);
        json_add_owned(row, "summary", spec_summary(&step->layer));
        covered += add_matches(coverage, step, row);
    }
    json_add_integer(outcome->data, "covered", covered);
    json_add_integer(outcome->data, "units", coverage->units);
    json_add_string(outcome->data, "reader", cache_reader_names.names[coverage->reader]);
    state_assumptions(outcome->data);
}

static void release(void *state)
{
    SCOPED CoverageQuery *query = state;
    free(query->coverage.paddings);
    model_release(query->model);
    cache_release(query->cache);
}

bool run_model_coverage(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    (void)invocation;
    const Device *device = context_require_model(workspace->context, error)
                               ? context_device(workspace->context, error)
                               : NULL;
    const Cache *cache = device ? open_caches_current(workspace->context, error) : NULL;
    if (!cache)
        return false;
    CacheReader reader = workspace->context->catalog_id == CATALOG_CLDNN
                             ? lookup_native_reader(cache)
                             : READER_TUNESCOPE;
    CoverageQuery *query = xmalloc(sizeof *query);
    *query = (CoverageQuery){
        coverage_new(cache, reader, device->compute_units, &workspace->context->model->network),
        model_retain(workspace->context->model), cache_retain(cache)};
    job_query(outcome, list_matches, query, release);
    return true;
}
