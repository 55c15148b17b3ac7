#include "base/number.h"
#include "command/workspace.h"
#include "layer/spec.h"
#include "tune/run/progress.h"

#include <string.h>

static TuneProgress *running_board(const Workspace *workspace, Error *error)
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
    const TuneProgress *board = workspace->tuning;
    if (!board)
        return error_set(error, ERROR_USAGE,
                         "nothing has been tuned yet; `trials` shows earlier runs");
    const char *argument = invocation_argument(invocation, 0);
    char *spec = argument ? spec_in_run(workspace, argument, error) : NULL;
    if (argument && !spec)
        return false;
    board_to_json(board, outcome->data);
    cJSON *layers = cJSON_AddArrayToObject(outcome->data, "layers");
    vector_each (layer, &board->layers)
        if (!spec || strcmp(layer->spec, spec) == 0)
            board_layer_to_json(layer, spec || board->layers.count == 1,
                                json_append_object(layers));
    free(spec);
    return true;
}

static bool run_pause(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    TuneProgress *board = running_board(workspace, error);
    if (!board)
        return false;
    board->paused = strcmp(invocation->command->name, "tune pause") == 0;
    board_to_json(board, outcome->data);
    outcome_say(outcome, board->paused ? "Paused; the trials in hand still finish." : "Resumed.");
    return true;
}

static bool run_stop(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    (void)invocation;
    TuneProgress *board = running_board(workspace, error);
    if (!board)
        return false;
    board->stop = true;
    outcome_say(outcome, "Stopping; what was found is kept.");
    return true;
}

static const ItemProgress *current_layer(const TuneProgress *board)
{
    if (board->current < board->layers.count &&
        board->layers.items[board->current].state <= ITEM_TUNING &&
        !board->layers.items[board->current].skip)
        return &board->layers.items[board->current];
    vector_each (layer, &board->layers)
        if (layer->state <= ITEM_TUNING && !layer->skip)
            return layer;
    return NULL;
}

static bool run_skip(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    TuneProgress *board = running_board(workspace, error);
    if (!board)
        return false;
    const char *argument = invocation_argument(invocation, 0);
    const ItemProgress *current = current_layer(board);
    if (!current)
        return error_set(error, ERROR_USAGE, "no layer is left to skip");
    char *spec = argument ? spec_in_run(workspace, argument, error) : xstrdup(current->spec);
    if (!spec)
        return false;
    vector_each (layer, &board->layers)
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
    TuneProgress *board = running_board(workspace, error);
    if (!board)
        return false;
    if (board->budget_seconds == 0)
        return error_set(error, ERROR_USAGE, "this tuning has no budget, so it needs no more time");
    board->budget_seconds += seconds;
    board_to_json(board, outcome->data);
    outcome_say(outcome, "The budget is now %g s.", board->budget_seconds);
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
