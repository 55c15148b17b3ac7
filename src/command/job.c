#include "command/job.h"

#include "command/workspace.h"

Job *job_new(const JobType *type, void *state)
{
    Job *job = xcalloc(1, sizeof *job);
    job->type = type;
    job->state = state;
    return job;
}

static void do_work(Task *task, void *context)
{
    Job *job = context;
    job->succeeded = job->type->work(task, job->state, &job->error);
}

bool job_may_start(const Workspace *workspace, const JobType *type, Error *error)
{
    if (workspace->jobs.count == MAX_JOBS)
        return error_set(error, ERROR_USAGE, "%d jobs are running already; see 'jobs'", MAX_JOBS);
    vector_each (other, &workspace->jobs)
        if (type->uses_device && (*other)->type->uses_device)
            return error_set(error, ERROR_USAGE,
                             "the device is busy with '%s'; 'wait' for that, or 'cancel' it",
                             (*other)->line);
    return true;
}

bool job_start(Workspace *workspace, Job *job, Error *error)
{
    if (!job_may_start(workspace, job->type, error))
        return false;
    job->id = ++workspace->jobs_started;
    job->task = task_start(do_work, job);
    vector_push(&workspace->jobs, job);
    return true;
}

void job_free(Job *job)
{
    if (job->task)
        task_free(job->task);
    if (job->type->release)
        job->type->release(job->state);
    free(job->line);
    free(job);
}
