// `undo` and `redo`, for the edits of the current cache and of the open layers.
#include "command/cache/editing.h"
#include "context/edit/layer_history.h"

#include <string.h>

enum { EDITS_OF_CACHE, EDITS_OF_LAYERS };
static const char *const edited[] = {"cache", "layers"};

static bool run_undo(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    static const char *const verbs[][2] = {{"Undid", "Would undo"}, {"Redid", "Would redo"}};
    Context *context = workspace->context;
    UndoDirection direction =
        strcmp(invocation->command->name, "undo") == 0 ? DIRECTION_UNDO : DIRECTION_REDO;
    bool dry_run = invocation_has(invocation, "dry-run");
    int only = -1;
    if (!invocation_choice(invocation, "only", &(Names)NAMES("kind of edit", edited), &only, error))
        return false;
    double when = 0;
    Draft *draft = only == EDITS_OF_LAYERS ? NULL : open_caches_peek(context);
    const char *of_cache = draft ? draft_next_step(draft, direction) : NULL;
    const char *of_layers =
        only == EDITS_OF_CACHE ? NULL : layer_history_next(context, direction, &when);
    bool in_layers = of_layers && (!of_cache || when >= draft_next_step_time(draft, direction));
    const char *step = in_layers ? of_layers : of_cache;
    json_add_string(outcome->data, "step", step);
    json_add_string(outcome->data, "of", step ? edited[in_layers] : NULL);
    if (!step) {
        outcome->status = STATUS_NO;
        outcome_say(outcome, "There is no edit to %s.", invocation->command->name);
        return true;
    }
    outcome_say(outcome, "%s %s.", verbs[direction][dry_run], step);
    if (!dry_run && in_layers)
        layer_history_take(context, direction);
    size_t overtaken = dry_run || in_layers ? 0 : draft_take_step(draft, direction);
    if (overtaken)
        outcome_note(outcome, "What was stored since stays, in %zu of its entries.", overtaken);
    return true;
}

static const Option options[] = {
    {"only", "cache|layers", "Pass over the edits of the other", COMPLETE_CHOICES},
    DRY_RUN_OPTION,
    {0},
};

const Command undo_commands[] = {
    {"undo", "", 0, 0, COMPLETE_NOTHING, options,
     "Take back the last edit of the current cache or the open layers",
     "What tuning or another process has stored since then stays. Opening other layers forgets "
     "the edits of the old ones.",
     run_undo},
    {"redo", "", 0, 0, COMPLETE_NOTHING, options, "Make an undone edit again", NULL, run_undo},
    {0},
};
