#include "command/job.h"

#include "command/workspace.h"

Job *job_new(const JobType *type, void *state)
{
    Job *job = xcalloc(1, sizeof *job);
    job->type = type;
    job->state = state;
    return job;
}

typedef struct {
    void (*work)(Task *task, void *state, Outcome *outcome);
    void *state;
    void (*release)(void *state);
    Outcome outcome;
} Query;

static bool query_work(Task *task, void *state, Error *error)
{
    Query *query = state;
    query->work(task, query->state, &query->outcome);
    return task_continue(task, error);
}

static bool query_finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    const Query *query = state;
    json_move_members(query->outcome.data, outcome->data);
    outcome->status = query->outcome.status;
    return true;
}

static void query_release(void *state)
{
    Query *query = state;
    query->release(query->state);
    cJSON_Delete(query->outcome.data);
    free(query);
}

void job_query(Outcome *outcome, void (*work)(Task *task, void *state, Outcome *outcome),
               void *state, void (*release)(void *state))
{
    static const JobType type = {query_work, query_finish, query_release, .returns_number = true,
                                 .only_reads = true};
    Query *query = xmalloc(sizeof *query);
    *query = (Query){work, state, release, *outcome};
    *outcome = (Outcome){cJSON_CreateObject(), .job = job_new(&type, query)};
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
    if (job->type->release)
        job->type->release(job->state);
    free(job->line);
    strings_free(&job->words);
    free(job);
}
