// The commands that work on OpenVINO's layers, and the compile that comes before them.
#include "command/openvino/changes.h"
#include "command/openvino/edit.h"
#include "command/openvino/handlers.h"
#include "command/times/race.h"
#include "command/workspace.h"
#include "context/bench/openvino_bench.h"

static bool compile(Task *task, void *compilation, Error *error)
{
    return compilation_run_alone(compilation, task, error);
}

static bool keep(Workspace *workspace, void *compilation, Outcome *outcome, Error *error)
{
    (void)outcome, (void)error;
    context_keep_compilation(workspace->context, compilation);
    return true;
}

static void release(void *compilation)
{
    compilation_release(compilation);
}

static bool prepare(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error)
{
    Context *context = workspace->context;
    double seconds = 0;
    if (!invocation_duration(invocation, "timeout", &seconds, error))
        return false;
    if (context_compilation(context))
        return true;
    OvCompilation *compilation = context_new_listing_compilation(context, error);
    if (!compilation)
        return false;
    compilation->request.seconds = seconds;
    JobType type = {compile,
                    keep,
                    release,
                    .returns_number = true,
                    .precedes_command = true,
                    .uses_device = !compilation->request.device->profile_path};
    outcome->job = job_new(&type, compilation);
    return true;
}

static TimedRow timed_row(Context *context, size_t position)
{
    const OvCompilation *latest = context->openvino.latest;
    return timed_row_of_plugin_layer(&latest->compiled->layers.items[position],
                                     latest->request.installation);
}

static bool race(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error)
{
    return race_start(workspace, invocation, race_prepare_plugin, outcome, error);
}

// Unless a handler is unprepared, the context's latest compile is of what is open. It doesn't ask
// context_compilation again, since the model's file may have changed since.
static const RowCommand commands[] = {
    // Listing and explaining.
    {"layers", openvino_list_layers},
    {"explain", openvino_explain_row},
    {"key", openvino_show_key},
    {"kernel configs", openvino_list_configs},
    {"force", openvino_refuse_list, .unprepared = true},
    {"deny", openvino_refuse_list, .unprepared = true},
    {"what-if", openvino_refuse_what_if, .unprepared = true},

    // Measuring and comparing.
    {"bench", openvino_bench, .unprepared = true},
    {"race", race, .unprepared = true},
    {"compare", openvino_compare, .unprepared = true},

    // Editing.
    {"cache set", openvino_cache_set, .unprepared = true},
    {"cache choices", openvino_cache_choices, .unprepared = true},
    {"cache rm", openvino_cache_rm, .unprepared = true},
    {"cache save", openvino_cache_save, .unprepared = true},
    {"cache lint", openvino_cache_lint, .unprepared = true},
    {"cache lookup", openvino_cache_lookup, .unprepared = true},

    // Tuning.
    {"tune", openvino_tune, .unprepared = true},

    {0},
};

const RowOperations openvino_rows = {"openvino",
                                     "OpenVINO's layers",
                                     "'catalog builtin' goes back to tunescope's own",
                                     commands,
                                     prepare,
                                     timed_row};
