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
    tune_progress_free(workspace->past_tuning);
    context_free(workspace->context);
    vector_free(&workspace->jobs);
    vector_free(&workspace->abandoned_jobs);
    strings_free(&workspace->history);
    free(workspace);
}

bool job_may_start(const Workspace *workspace, const JobType *type, Error *error)
{
    if (workspace->jobs.count == MAX_JOBS)
        return error_set(error, ERROR_USAGE, "%d jobs are running already; see 'jobs'", MAX_JOBS);
    vector_each (other, &workspace->jobs)
        if (type->uses_device && (*other)->type.uses_device)
            return error_set(error, ERROR_USAGE,
                             "the device is busy with '%s'; 'wait' for that, or 'cancel' it",
                             (*other)->line);
    return true;
}

bool job_start(Workspace *workspace, Job *job, Error *error)
{
    if (!job_may_start(workspace, &job->type, error))
        return false;
    if (!job->id)
        job->id = ++workspace->jobs_started;
    job_start_work(job);
    vector_push(&workspace->jobs, job);
    return true;
}
