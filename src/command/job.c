#include "command/job.h"

#include "command/workspace.h"

Job *job_new(const JobType *type, void *state)
{
    Job *job = xmalloc(sizeof *job);
    *job = (Job){*type, .state = state, .outcome = {cJSON_CreateObject()}};
    return job;
}

void job_query(Outcome *outcome, JobQuery *query, void *state, void (*release)(void *state))
{
    Job *job =
        job_new(&(JobType){.release = release, .returns_number = true, .only_reads = true}, state);
    job->query = query;
    job->outcome.status = outcome->status;
    json_move_members(outcome->data, job->outcome.data);
    outcome->job = job;
}

static void do_work(Task *task, void *state)
{
    Job *job = state;
    if (job->query)
        job->query(task, job->state, &job->outcome);
    job->succeeded = job->query ? task_continue(task, &job->error)
                                : job->type.work(task, job->state, &job->error);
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
    job->task = task_start(do_work, job);
    vector_push(&workspace->jobs, job);
    return true;
}

void job_free(Job *job)
{
    if (job->task)
        task_free(job->task);
    if (job->type.release)
        job->type.release(job->state);
    cJSON_Delete(job->outcome.data);
    invocation_free(&job->invocation);
    free(job->line);
    strings_free(&job->words);
    free(job);
}
