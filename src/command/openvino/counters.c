#include "command/openvino/counters.h"

#include "command/openvino/changes.h"
#include "command/workspace.h"
#include "context/rows.h"

typedef struct {
    Strings paths;
    OvCounters files[2];
} CounterReading;

static bool read_files(Task *task, void *state, Error *error)
{
    CounterReading *reading = state;
    for (size_t i = 0; i < reading->paths.count; i++) {
        task_report(task, -1, -1, "reading %s", reading->paths.items[i]);
        if (!openvino_counters_read(reading->paths.items[i], &reading->files[i], error))
            return false;
    }
    return true;
}

static void release(void *state)
{
    SCOPED CounterReading *reading = state;
    for (size_t i = 0; i < COUNT_OF(reading->files); i++)
        openvino_counters_free(&reading->files[i]);
    strings_free(&reading->paths);
}

static bool start_reading(const Invocation *invocation, Outcome *outcome,
                          bool (*finish)(Workspace *, void *, Outcome *, Error *))
{
    CounterReading *reading = xcalloc(1, sizeof *reading);
    reading->paths = strings_copy(&invocation->arguments);
    outcome->job =
        job_new(&(JobType){read_files, finish, release, .returns_number = true, .only_reads = true},
                reading);
    return true;
}

static bool take_rows(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)error;
    CounterReading *reading = state;
    const char *path = reading->paths.items[0];
    size_t count = reading->files[0].layers.count;
    json_add_string(outcome->data, "file", path);
    json_add_integer(outcome->data, "count", (int64_t)count);
    outcome_say(outcome, "Opened %zu layer%s of an OpenVINO run from %s.", count,
                text_plural(count), path);
    context_set_counters(workspace->context, &reading->files[0], path);
    return true;
}

bool counters_open(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                   Error *error)
{
    (void)workspace, (void)error;
    return start_reading(invocation, outcome, take_rows);
}

static void describe(const OvCounters *counters, const OvCounter *layer, cJSON *row)
{
    json_add_integer(row, "row", layer - counters->layers.items + 1);
    json_add_string(row, "name", layer->name);
    json_add_string(row, "type", layer->type);
    json_add_string(row, "status", layer->status);
    json_add_string(row, "kernel", *layer->kernel ? layer->kernel : NULL);
    json_add_string(row, "precision", *layer->precision ? layer->precision : NULL);
    if (layer->time_us > 0)
        json_add_real(row, "time_us", layer->time_us);
    if (counters->is_graph) {
        json_add_string(row, "output_tensor", layer->output);
        json_add_string(row, "fused", layer->nodes);
    }
}

static bool list_layers(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    (void)invocation, (void)error;
    const OvCounters *counters = context_counters(workspace->context);
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "layers");
    double total = 0;
    vector_each (layer, &counters->layers) {
        describe(counters, layer, json_append_object(rows));
        total += layer->time_us;
    }
    json_add_real(outcome->data, "time_us", total);
    json_add_integer(outcome->data, "requests", counters->requests);
    if (total == 0)
        outcome_note(outcome, "the file has no times; benchmark_app measures them with -pc");
    return true;
}

static bool explain_row(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    const OvCounters *counters = context_counters(workspace->context);
    SCOPED char *name = strings_join(&invocation->arguments, 0, " ");
    size_t position;
    if (!rows_find(&workspace->context->rows.names, name, &position, error))
        return false;
    const OvCounter *layer = &counters->layers.items[position];
    describe(counters, layer, outcome->data);
    cJSON_AddArrayToObject(outcome->data, "candidates");
    if (*layer->kernel)
        json_add_string(cJSON_AddObjectToObject(outcome->data, "chosen"), "kernel", layer->kernel);
    else
        cJSON_AddNullToObject(outcome->data, "chosen");
    outcome_note(outcome, "the file has no keys or candidates; for those, open the model with "
                          "--catalog openvino");
    return true;
}

static const RowCommand commands[] = {{"layers", list_layers}, {"explain", explain_row}, {0}};

const RowOperations counter_rows = {"counters", "the layers of a finished OpenVINO run",
                                    "open a model or layers", commands};

bool counters_are_given(const Workspace *workspace, const Invocation *invocation)
{
    (void)workspace;
    vector_each (path, &invocation->arguments)
        if (openvino_is_counters_file(*path))
            return true;
    return false;
}

static bool report_changes(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    CounterReading *reading = state;
    json_add_string(outcome->data, "a", reading->paths.items[0]);
    json_add_string(outcome->data, "b", reading->paths.items[1]);
    json_add_string(outcome->data, "row_kind", counter_rows.name);
    SCOPED_WITH(run_comparison_free)
    RunComparison runs = run_comparison_of_counters(&reading->files[0], &reading->files[1]);
    changes_describe(&runs.changes, outcome);
    return true;
}

bool counters_compare(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    (void)workspace, (void)error;
    return start_reading(invocation, outcome, report_changes);
}
