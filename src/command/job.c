#include "command/job.h"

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

void job_start_work(Job *job)
{
    job->task = task_start(do_work, job);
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
