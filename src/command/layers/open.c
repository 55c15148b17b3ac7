// The `open` command: it tells what a file is, and passes it to whatever reads that.
#include "command/model/open.h"
#include "base/file.h"
#include "capture/folder.h"
#include "command/capture/rows.h"
#include "command/openvino/counters.h"
#include "command/problem/handlers.h"
#include "command/table.h"
#include "command/workspace.h"
#include "context/device/devices.h"
#include "context/edit/layers.h"
#include "context/openvino.h"
#include "model/layers_file.h"
#include "model/read/read.h"
#include "model/settings.h"
#include "openvino/counters.h"

static bool open_json(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    const char *path = invocation_argument(invocation, 0);
    // `cache open` starts a new cache, which a misspelt path to `open` must not.
    bool is_profile = devices_is_profile(path);
    if (!is_profile && !file_exists(path))
        return error_errno(error, "can't read %s", path);
    Invocation other = {table_find(is_profile ? "device" : "cache open"), invocation->arguments};
    // Its one option is --browse: a cache that is opened like any other file takes no winners.
    if (!is_profile)
        vector_push(&other.options, (OptionUse){other.command->options});
    bool ok = other.command->run(workspace, &other, outcome, error);
    vector_free(&other.options);
    return ok;
}

typedef struct {
    char *path;
    LayerList layers;
} LayersReading;

static bool read_layers(Task *task, void *state, Error *error)
{
    LayersReading *reading = state;
    task_report(task, -1, -1, "reading %s", reading->path);
    return layers_file_read(reading->path, &reading->layers, error);
}

static bool take_layers(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)error;
    LayersReading *reading = state;
    size_t count = reading->layers.count;
    json_add_string(outcome->data, "file", reading->path);
    json_add_integer(outcome->data, "count", (int64_t)count);
    outcome_say(outcome, "Opened %zu layer%s from %s.", count, text_plural(count), reading->path);
    SCOPED char *odd = layers_odd_name_note(&reading->layers);
    if (odd)
        outcome_note(outcome, "%s", odd);
    vector_each (named, &reading->layers)
        network_settings_apply_math(&workspace->context->model_settings, &named->layer);
    context_set_layers(workspace->context, &reading->layers, reading->path);
    return true;
}

static void release(void *state)
{
    LayersReading *reading = state;
    layer_list_free(&reading->layers);
    free(reading->path);
    free(reading);
}

static bool run_open(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    static const JobType reading_job = {read_layers, take_layers, release, .returns_number = true,
                                        .only_reads = true};
    const char *path = invocation_argument(invocation, 0);
    if (capture_is_folder(path))
        return model_options_unused(workspace, invocation, outcome, error) &&
               capture_open_folder(workspace, invocation, outcome, error);
    if (!read_is_model(path) && problem_is_file(path))
        return model_options_unused(workspace, invocation, outcome, error) &&
               problem_open(workspace, invocation, outcome, error);
    if (openvino_is_counters_file(path))
        return counters_open(workspace, invocation, outcome, error);
    if (read_is_model(path) || (workspace->context->openvino.selected && only_openvino_reads(path)))
        return model_open(workspace, invocation, outcome, error);
    if (!model_options_unused(workspace, invocation, outcome, error))
        return false;
    if (file_has_extension(path, ".json") ||
        (!file_has_extension(path, ".layers") && devices_is_profile(path)))
        return open_json(workspace, invocation, outcome, error);
    LayersReading *reading = xmalloc(sizeof *reading);
    *reading = (LayersReading){xstrdup(path)};
    outcome->job = job_new(&reading_job, reading);
    json_move_members(outcome->data, outcome->job->outcome.data);
    return true;
}

const Command open_commands[] = {
    {"open", "FILE", 1, 1, COMPLETE_PATH, model_open_options,
     "Open layers, a model, a problem, a capture, a cache or a profile",
     "FILE is a .layers file, example:resnet50, an .onnx or OpenVINO .xml model (example:vit and "
     "example:decoder are two), or a .json cache "
     "or profile, a .json problem (see tunescope-problem(5); example:stencil is one), or clinfo's "
     "output. benchmark_app's "
     "counters (-pc, or a CSV or JSON report) and "
     "an execution graph, of up to 64 MiB, open as rows with kernels and times. Layers, models and "
     "those replace the layers that are open.",
     run_open},
    {0},
};
