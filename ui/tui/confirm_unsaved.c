// Quitting, or opening other layers, without losing work.

#include "context/cache/recovery.h"
#include "tune/progress.h"
#include "ui/tui/explorer.h"
#include "ui/tui/widgets/prompt.h"
#include "ui/typed_line.h"

void explorer_quit(Explorer *explorer)
{
    explorer->exiting = true;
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

static const struct {
    ViewId view;
    const char *what;
    Answer answers[3];
} kinds[UNSAVED_COUNT] = {
    [UNSAVED_CACHE] = {VIEW_CACHE,
                       "edits of the cache",
                       {{"y", "save and quit", "cache save; quit"},
                        {"n", "quit without saving", .run = explorer_quit}}},
    [UNSAVED_MERGE] = {VIEW_MERGE,
                       "picks in the merge",
                       {{"y", "save the merge", .run = save_merge},
                        {"n", "quit without saving", .run = explorer_quit}}},
    [UNSAVED_LAYERS] = {VIEW_LAYERS,
                        "changes to the layers",
                        {{"y", "save the layers", .run = save_layers},
                         {"n", "quit without saving", .run = explorer_quit}}},
};

bool view_has_unsaved(const Explorer *explorer, ViewId view)
{
    for (Unsaved kind = 0; kind < UNSAVED_COUNT; kind++)
        if (kinds[kind].view == view)
            return context_has_unsaved(explorer->workspace->context, kind);
    return false;
}

void confirm_quit(Explorer *explorer)
{
    Workspace *workspace = explorer->workspace;
    static const Answer stop[] = {{"y", "stop and quit", "try tune stop; quit"}, {0}};
    // The tuning has ended by itself, so nothing is left to ask about it.
    if (explorer->questions.count && vector_last(&explorer->questions)->answers == stop &&
        !tune_progress_is_running(workspace->tuning)) {
        explorer_close_question(explorer);
        workspace->quitting = true;
    }
    if (!workspace->quitting || explorer->exiting)
        return;
    workspace->quitting = false;
    if (tune_progress_is_running(workspace->tuning) && !workspace->tuning->stop) {
        explorer_ask(explorer, "Stop tuning?",
                     xstrdup("A tuning is running. Its winners so far are kept, and the next one "
                             "goes on from its trials."),
                     stop);
        return;
    }
    SCOPED Text unsaved = {0};
    const Answer *answers = NULL; // for the first kind
    for (Unsaved kind = 0; kind < UNSAVED_COUNT; kind++) {
        if (!context_has_unsaved(workspace->context, kind))
            continue;
        answers = answers ? answers : kinds[kind].answers;
        text_separate(&unsaved, ", and ");
        text_append(&unsaved, kinds[kind].what);
    }
    if (answers)
        explorer_ask(explorer, "Save before quitting?",
                     xasprintf("There are unsaved %s.", unsaved.data), answers);
    else
        explorer_quit(explorer);
}

static bool replaces_unsaved_layers(const Workspace *workspace, const char *line)
{
    SCOPED_WITH(statements_free) Statements statements = {0};
    typed_line_split(line, &statements);
    bool replaces = false;
    vector_each (statement, &statements)
        replaces |= dispatch_would_drop_layers(workspace, &statement->words);
    return replaces;
}

static void run_held_line(Explorer *explorer)
{
    runner_run(explorer, ORIGIN_PROMPT, "%s", text_view(&explorer->held_line));
}

void confirm_and_run(Explorer *explorer, const char *line)
{
    static const Answer answers[] = {
        {"y", "save the layers", .run = save_layers},
        {"n", "open without saving", .run = run_held_line},
        {0},
    };
    text_clear(&explorer->held_line);
    text_append(&explorer->held_line, line);
    if (replaces_unsaved_layers(explorer->workspace, line))
        explorer_ask(explorer, "Save before opening?",
                     xstrdup("Opening these layers replaces the unsaved ones."), answers);
    else
        run_held_line(explorer);
}

void confirm_line(Explorer *explorer, const char *title, char *text, const char *line)
{
    // Not y, which may have asked for it, and is easily pressed twice.
    static const Answer answers[] = {{"c", "change it", .run = run_held_line}, {0}};
    text_clear(&explorer->held_line);
    text_append(&explorer->held_line, line);
    explorer_ask(explorer, title, text, answers);
}
