#include "command/workspace.h"

#include "tune/progress.h"

Workspace *workspace_new(void)
{
    Workspace *workspace = xcalloc(1, sizeof *workspace);
    workspace->context = context_new();
    workspace->context->watches_signals = true;
    return workspace;
}

void workspace_free(Workspace *workspace)
{
    tune_progress_free(workspace->tuning);
    context_free(workspace->context);
    vector_free(&workspace->jobs);
    vector_free(&workspace->abandoned_jobs);
    strings_free(&workspace->history);
    free(workspace);
}
