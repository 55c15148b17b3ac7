#include "command/openvino/changes.h"

#include "command/workspace.h"
#include "context/bench/openvino_bench.h"
#include "context/compare.h"

static void describe_side(const ComparedLayer *layer, const char *name, cJSON *row)
{
    if (!layer) {
        cJSON_AddNullToObject(row, name);
        return;
    }
    cJSON *side = cJSON_AddObjectToObject(row, name);
    json_add_string(side, "name", layer->name);
    json_add_string(side, "kernel", layer->kernel);
    json_add_string(side, "configuration", layer->configuration);
    json_add_string(side, "output_tensor", layer->output);
    if (layer->time_us > 0)
        json_add_real(side, "time_us", layer->time_us);
}

void changes_describe(const LayerChanges *changes, Outcome *outcome)
{
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "layers");
    int64_t different = 0, retimed = 0;
    vector_each (change, changes) {
        cJSON *row = json_append_object(rows);
        bool same = !(change->kinds & ~BIT(LAYER_CHANGE_TIME));
        json_add_string(row, "name", (change->a ? change->a : change->b)->name);
        cJSON_AddBoolToObject(row, "same", same);
        json_add_set(row, "changes", &layer_change_names, change->kinds);
        describe_side(change->a, "a", row);
        describe_side(change->b, "b", row);
        different += !same;
        retimed += (change->kinds & BIT(LAYER_CHANGE_TIME)) != 0;
    }
    json_add_integer(outcome->data, "different", different);
    json_add_integer(outcome->data, "retimed", retimed);
    outcome->status = different ? STATUS_NO : STATUS_OK;
}

typedef struct {
    OvCompilation *sides[2];
    char *titles[2];
} PluginComparison;

static bool compile_sides(Task *task, void *state, Error *error)
{
    PluginComparison *comparison = state;
    for (int i = 0; i < 2; i++)
        if (!compilation_run_alone(comparison->sides[i], task, error))
            return error_prefix(error, "%s", i ? "B" : "A");
    return true;
}

static bool report(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    const PluginComparison *comparison = state;
    const OvCompiled *a = comparison->sides[0]->compiled, *b = comparison->sides[1]->compiled;
    json_add_string(outcome->data, "a", comparison->titles[0]);
    json_add_string(outcome->data, "b", comparison->titles[1]);
    SCOPED_WITH(run_comparison_free) RunComparison runs = run_comparison_of_compiles(a, b);
    changes_describe(&runs.changes, outcome);
    if (a->stand_ins)
        outcome_note(outcome, "the model has open sizes; --batch or --shape gives other choices");
    return true;
}

static void release(void *state)
{
    SCOPED PluginComparison *comparison = state;
    for (int i = 0; i < 2; i++) {
        compilation_release(comparison->sides[i]);
        free(comparison->titles[i]);
    }
}

bool openvino_compare(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    PluginComparison *comparison = xcalloc(1, sizeof *comparison);
    JobType type = {compile_sides, report, release, .returns_number = true};
    for (size_t i = 0; i < 2; i++) {
        comparison->sides[i] = compare_open_compilation(
            workspace->context, invocation_argument(invocation, i), &comparison->titles[i], error);
        if (!comparison->sides[i]) {
            release(comparison);
            return false;
        }
        type.uses_device |= comparison->sides[i]->request.device->index >= 0;
    }
    outcome->job = job_new(&type, comparison);
    return true;
}
