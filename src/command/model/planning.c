#include "command/model/planning.h"

#include "command/model/describe.h"
#include "layer/spec.h"
#include "model/plan/form.h"
#include "select/passed_over.h"
#include "select/snapshot.h"

static bool copy_overrides(Planning *planning, const LayerList *layers, Error *error)
{
    vector_each (named, layers) {
        const Step *step = network_find_step(planning->network, named->name);
        if (step && !schedule_accepts(step, &named->layer)) {
            return error_set(error, ERROR_USAGE,
                             "the layer '%s' has been changed in more than its layouts, so it is "
                             "no longer the model's: open %s again",
                             named->name, planning->model->path);
        }
        layer_list_add(&planning->overrides, named->name, &named->layer);
    }
    return true;
}

bool planning_begin(Planning *planning, Workspace *workspace, Error *error)
{
    *planning = (Planning){workspace};
    if (!require_model(workspace, error))
        return false;
    planning->model = model_retain(workspace->context->model);
    planning->network = &planning->model->network;
    Selector selector;
    if (!context_selector(workspace->context, &selector, error))
        return false;
    planning->device = selector.device;
    return copy_overrides(planning, &workspace->context->layers, error);
}

void planning_free(Planning *planning)
{
    schedule_free(&planning->schedule);
    strings_free(&planning->passed_over);
    layer_list_free(&planning->overrides);
    model_release(planning->model);
}

void planning_use_network(Planning *planning, const Network *network)
{
    planning->network = network;
    vector_each (named, &planning->overrides) {
        const Step *step = network_find_step(network, named->name);
        if (step && !schedule_accepts(step, &named->layer))
            named->layer = step->layer;
    }
}

typedef struct {
    const Planning *planning;
    Snapshot *snapshot; // NULL after an error
    Error *error;
} SelectorRequest;

static void copy_selector(void *context)
{
    SelectorRequest *request = context;
    Selector selector;
    if (context_selector(request->planning->workspace->context, &selector, request->error) &&
        (selector.device == request->planning->device ||
         error_set(request->error, ERROR_USAGE, "the device was changed meanwhile")))
        request->snapshot = snapshot_new(&selector);
}

static void note_passed_over(Planning *planning, const Selector *selector, const Task *task)
{
    strings_free(&planning->passed_over);
    vector_each (named, &planning->overrides)
        if (!task_cancelled(task))
            passed_over_note_all(selector, &named->layer, &planning->passed_over);
    vector_each (placement, &planning->schedule.placements)
        if (!placement->step && !task_cancelled(task))
            passed_over_note_all(selector, &placement->variant, &planning->passed_over);
}

bool planning_schedule(Planning *planning, Task *task, Error *error)
{
    task_report(task, -1, -1, "choosing layouts");
    SelectorRequest request = {planning, NULL, error};
    task_call_owner(task, copy_selector, &request);
    if (!request.snapshot)
        return false;
    schedule_free(&planning->schedule);
    bool ok =
        schedule_select(planning->network, &planning->overrides,
                        snapshot_selector(request.snapshot), task, &planning->schedule, error);
    note_passed_over(planning, snapshot_selector(request.snapshot), task);
    snapshot_free(request.snapshot);
    return ok;
}

static void describe_placement(const Placement *placement, cJSON *row)
{
    const Choice *choice = &placement->choice;
    json_add_string(row, "name", placement->name);
    json_add_string(row, "kind", kind_names.names[choice->layer.kind]);
    json_add_owned(row, "layer", spec_format(&choice->layer));
    json_add_owned(row, "summary", spec_summary(&choice->layer));
    json_add_owned(row, "reads", form_describe(&choice->layer.inputs[0]));
    json_add_owned(row, "writes", form_describe(&choice->layer.output));
    json_add_string(row, "kernel", choice->kernel->name);
    json_add_integer(row, "index", choice->index);
    cJSON_AddItemToObject(row, "config", config_to_json(choice->kernel, &choice->config));
    json_add_string(row, "fingerprint", choice->kernel->fingerprint);
    json_add_string(row, "source", source_names.names[choice->source]);
    json_add_real(row, "expected_us", placement->cost_us);
    cJSON_AddBoolToObject(row, "measured", placement->measured);
    if (placement->why)
        json_add_string(row, "why", placement->why);
}

static void report_unusable(const Strings *unusable, Outcome *outcome)
{
    outcome->status = STATUS_NO;
    outcome_say(outcome, "No kernel can take %s%s. `explain` says why.", unusable->items[0],
                unusable->count > 1 ? " and other layers" : "");
}

void planning_report(const Planning *planning, Outcome *outcome)
{
    const Schedule *schedule = &planning->schedule;
    cJSON *data = outcome->data;
    json_add_string(data, "model", planning->model->path);
    json_add_string(data, "device", planning->device->name);
    json_add_integer(data, "device_index", planning->device->index);
    json_add_strings(data, "unusable", &schedule->unusable);
    cJSON *layers = cJSON_AddArrayToObject(data, "layers");
    cJSON *reorders = cJSON_AddArrayToObject(data, "reorders");
    vector_each (note, &planning->passed_over)
        outcome_note(outcome, "%s", *note);
    if (schedule->unusable.count) {
        report_unusable(&schedule->unusable, outcome);
        return;
    }
    double expected_us = 0;
    vector_each (placement, &schedule->placements) {
        describe_placement(placement, json_append_object(layers));
        if (!placement->step)
            describe_placement(placement, json_append_object(reorders));
        expected_us += placement->cost_us;
    }
    json_add_real(data, "expected_us", expected_us);
    json_add_integer(data, "buffers", (int64_t)schedule->buffers.count);
    json_add_integer(data, "buffer_bytes", (int64_t)schedule->bytes);
    json_add_integer(data, "unshared_bytes", (int64_t)schedule->bytes_unshared);
}
