#include "base/number.h"
#include "command/workspace.h"
#include "layer/spec.h"
#include "tune/progress.h"

#include <string.h>

static TuneProgress *running_progress(const Workspace *workspace, Error *error)
{
    if (workspace->tuning && workspace->tuning->phase != TUNING_PHASE_ENDED)
        return workspace->tuning;
    error_set(error, ERROR_USAGE, "no tuning is running; `tune all --background` starts one");
    return NULL;
}

// A layer of the run by its name, or any LAYER that equals one. The caller frees it.
static char *spec_in_run(const Workspace *workspace, const char *argument, Error *error)
{
    vector_each (shown, &workspace->tuning->layers)
        if (strcmp(shown->name, argument) == 0)
            return xstrdup(shown->spec);
    Layer layer;
    if (!context_find_layer(workspace->context, argument, &layer, NULL, error))
        return NULL;
    char *spec = spec_format(&layer);
    vector_each (shown, &workspace->tuning->layers)
        if (strcmp(shown->spec, spec) == 0)
            return spec;
    free(spec);
    error_set(error, ERROR_USAGE, "%s is not among the layers of this tuning", argument);
    return NULL;
}

static bool run_status(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    const TuneProgress *progress = workspace->tuning;
    if (!progress)
        return error_set(error, ERROR_USAGE,
                         "nothing has been tuned yet; `trials` shows earlier runs");
    const char *argument = invocation_argument(invocation, 0);
    char *spec = argument ? spec_in_run(workspace, argument, error) : NULL;
    if (argument && !spec)
        return false;
    progress_to_json(progress, outcome->data);
    cJSON *layers = cJSON_AddArrayToObject(outcome->data, "layers");
    vector_each (layer, &progress->layers)
        if (!spec || strcmp(layer->spec, spec) == 0)
            progress_layer_to_json(layer, spec || progress->layers.count == 1,
                                   json_append_object(layers));
    free(spec);
    return true;
}

static bool run_pause(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    TuneProgress *progress = running_progress(workspace, error);
    if (!progress)
        return false;
    progress->paused = strcmp(invocation->command->name, "tune pause") == 0;
    progress_to_json(progress, outcome->data);
    outcome_say(outcome,
                progress->paused ? "Paused; the trials in hand still finish." : "Resumed.");
    return true;
}

static bool run_stop(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    (void)invocation;
    TuneProgress *progress = running_progress(workspace, error);
    if (!progress)
        return false;
    progress->stop = true;
    outcome_say(outcome, "Stopping; what was found is kept.");
    return true;
}

static const ItemProgress *current_layer(const TuneProgress *progress)
{
    if (progress->current < progress->layers.count &&
        progress->layers.items[progress->current].state <= ITEM_TUNING &&
        !progress->layers.items[progress->current].skip)
        return &progress->layers.items[progress->current];
    vector_each (layer, &progress->layers)
        if (layer->state <= ITEM_TUNING && !layer->skip)
            return layer;
    return NULL;
}

static bool run_skip(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    TuneProgress *progress = running_progress(workspace, error);
    if (!progress)
        return false;
    const char *argument = invocation_argument(invocation, 0);
    const ItemProgress *current = current_layer(progress);
    if (!current)
        return error_set(error, ERROR_USAGE, "no layer is left to skip");
    char *spec = argument ? spec_in_run(workspace, argument, error) : xstrdup(current->spec);
    if (!spec)
        return false;
    vector_each (layer, &progress->layers)
        layer->skip |= strcmp(layer->spec, spec) == 0;
    json_add_owned(outcome->data, "layer", spec);
    outcome_say(outcome, "Skipping %s; its best so far is kept.",
                argument ? argument : current->name);
    return true;
}

static bool run_extend(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    const char *argument = invocation_argument(invocation, 0);
    double seconds;
    if (!number_parse_duration(argument ? argument : "30s", &seconds, error))
        return false;
    TuneProgress *progress = running_progress(workspace, error);
    if (!progress)
        return false;
    if (progress->budget_seconds == 0)
        return error_set(error, ERROR_USAGE, "this tuning has no budget, so it needs no more time");
    progress->budget_seconds += seconds;
    progress_to_json(progress, outcome->data);
    outcome_say(outcome, "The budget is now %g s.", progress->budget_seconds);
    return true;
}

const Command steering_commands[] = {
    {"tune status", "[LAYER]", 0, 1, COMPLETE_LAYER, NULL,
     "Show the progress of the running or latest tuning",
     "For one layer it adds the leaderboard, each tunable's importance, the failures with their "
     "logs and, in JSON, every trial's time.",
     run_status},
    {"tune pause", "", 0, 0, COMPLETE_NOTHING, NULL,
     "Start no more trials, and stop the budget's clock", NULL, run_pause},
    {"tune resume", "", 0, 0, COMPLETE_NOTHING, NULL, "Go on after a pause", NULL, run_pause},
    {"tune skip", "[LAYER]", 0, 1, COMPLETE_LAYER, NULL,
     "Give a layer's remaining time to the others",
     "The default is the layer of the latest trial. Its best so far stays in the cache.", run_skip},
    {"tune stop", "", 0, 0, COMPLETE_NOTHING, NULL,
     "End the running tuning, and keep what it found",
     "Unlike an interrupt, this ends it with its usual status.", run_stop},
    {"tune extend", "[TIME]", 0, 1, COMPLETE_NOTHING, NULL,
     "Add to the running tuning's budget (default 30s)", NULL, run_extend},
    {0},
};
