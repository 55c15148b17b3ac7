#include "ui/tui/leaving.h"

#include "command/cache/open.h"
#include "ui/tui/prompt.h"
#include "ui/tui/runner.h"

bool leaving_unsaved(const Explorer *explorer, ViewId view)
{
    const Workspace *workspace = explorer->workspace;
    const MergeSession *session = open_caches_merge(workspace);
    // Trying things out on an example is nothing to keep.
    bool example =
        workspace->layers_origin && text_starts_with(workspace->layers_origin, "example:");
    return view == VIEW_CACHE   ? open_caches_unsaved(workspace)
           : view == VIEW_MERGE ? session && session->unsaved
                                : view == VIEW_LAYERS && workspace->layers_edited && !example;
}

void leaving_start(Explorer *explorer)
{
    explorer->leaving = true;
    runner_cancel_all(explorer);
}

static void offer_to_save(Explorer *explorer, ViewId view, const char *command)
{
    explorer->exit_status = STATUS_OK;
    explorer_show(explorer, view);
    prompt_open(PROMPT_COMMAND, command);
}

static void save_merge(Explorer *explorer)
{
    offer_to_save(explorer, VIEW_MERGE, "merge save -o ");
}

static void save_layers(Explorer *explorer)
{
    offer_to_save(explorer, VIEW_LAYERS, "layer save ");
}

static void ask_before_leaving(Explorer *explorer, ViewId first, const char *unsaved)
{
    static const Answer answers[VIEW_COUNT][3] = {
        [VIEW_CACHE] = {{"y", "save and quit", "cache save; quit"},
                        {"n", "quit without saving", .run = leaving_start}},
        [VIEW_MERGE] = {{"y", "save the merge", .run = save_merge},
                        {"n", "quit without saving", .run = leaving_start}},
        [VIEW_LAYERS] = {{"y", "save the layers", .run = save_layers},
                         {"n", "quit without saving", .run = leaving_start}},
    };
    explorer_ask(explorer, "Save before quitting?", xasprintf("There are unsaved %s.", unsaved),
                 answers[first]);
}

void leaving_check(Explorer *explorer)
{
    Workspace *workspace = explorer->workspace;
    if (!workspace->quitting || explorer->leaving)
        return;
    workspace->quitting = false;
    Text unsaved = {0};
    ViewId first = VIEW_CACHE;
    if (leaving_unsaved(explorer, VIEW_CACHE))
        text_append(&unsaved, "edits of the cache");
    if (leaving_unsaved(explorer, VIEW_MERGE)) {
        first = unsaved.length ? first : VIEW_MERGE;
        text_separate(&unsaved, ", and ");
        text_append(&unsaved, "picks in the merge");
    }
    if (leaving_unsaved(explorer, VIEW_LAYERS)) {
        first = unsaved.length ? first : VIEW_LAYERS;
        text_separate(&unsaved, ", and ");
        text_append(&unsaved, "changes to the layers");
    }
    if (unsaved.length)
        ask_before_leaving(explorer, first, unsaved.data);
    else
        leaving_start(explorer);
    text_free(&unsaved);
}
