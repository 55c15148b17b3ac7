// Serves the running jobs, and ends them.
#include "command/dispatch_internal.h"

#include "base/shell_words.h"

#include <string.h>

enum { SIGNAL_CHECK_MS = 50 };

// The result has a job if the command goes on, under the same number.
static Result finish_job(Workspace *workspace, Job *job)
{
    bool ok = job->succeeded && (!job->type.finish || job->type.finish(workspace, job->state,
                                                                       &job->outcome, &job->error));
    if (ok && job->type.precedes_command && task_continue(job->task, &job->error)) {
        Result result =
            dispatch_invocation(workspace, &job->invocation, &job->words, job->manner, job->id);
        if (result.status == STATUS_ERROR)
            words_explain_error(&job->words, &result.error);
        return result;
    }
    ok = ok && !job->type.precedes_command;
    Outcome outcome = job->outcome;
    job->outcome.data = NULL;
    if (task_cancelled(job->task))
        outcome.status = STATUS_INTERRUPTED;
    return dispatch_make_result(workspace, job->command, job->manner.unrecorded ? NULL : job->line,
                                ok, &outcome, &job->error);
}

static bool is_abandoned(const Job *job)
{
    return job->type.only_reads && task_cancelled(job->task);
}

static Result end_job(Workspace *workspace, Job *job)
{
    size_t position = 0;
    while (workspace->jobs.items[position] != job)
        position++;
    memmove(workspace->jobs.items + position, workspace->jobs.items + position + 1,
            (--workspace->jobs.count - position) * sizeof(Job *));
    Error error;
    Result result =
        is_abandoned(job) && !task_continue(job->task, &error)
            ? dispatch_make_result(workspace, job->command, job->line, false, &(Outcome){0}, &error)
            : finish_job(workspace, job);
    if (!result.job && job->type.returns_number && job->id == workspace->jobs_started)
        workspace->jobs_started--;
    result.job_id = job->id;
    result.manner = job->manner;
    if (is_abandoned(job))
        vector_push(&workspace->abandoned_jobs, job);
    else
        job_free(job);
    return result;
}

Result dispatch_await(Workspace *workspace, Job *job, Strings *notes)
{
    while (!task_serve(job->task, notes) && !is_abandoned(job)) {
        poll(&(struct pollfd){task_descriptor(job->task), POLLIN, 0}, 1, SIGNAL_CHECK_MS);
        if (workspace->interrupted && workspace->interrupted())
            task_cancel(job->task);
    }
    return end_job(workspace, job);
}

size_t dispatch_descriptors(const Workspace *workspace, struct pollfd descriptors[MAX_JOBS])
{
    for (size_t i = 0; i < workspace->jobs.count; i++) {
        const Job *job = workspace->jobs.items[i];
        descriptors[i] = (struct pollfd){is_abandoned(job) ? task_cancel_descriptor(job->task)
                                                           : task_descriptor(job->task),
                                         POLLIN, 0};
    }
    return workspace->jobs.count;
}

bool dispatch_free_abandoned(Workspace *workspace)
{
    size_t kept = 0;
    SCOPED_STRINGS Strings notes = {0};
    vector_each (job, &workspace->abandoned_jobs) {
        if (task_serve((*job)->task, &notes))
            job_free(*job);
        else
            workspace->abandoned_jobs.items[kept++] = *job;
    }
    workspace->abandoned_jobs.count = kept;
    return kept == 0;
}

bool dispatch_serve(Workspace *workspace, Strings *notes, Result *result)
{
    dispatch_free_abandoned(workspace);
    vector_each (job, &workspace->jobs) {
        if (task_serve((*job)->task, notes) || is_abandoned(*job)) {
            *result = end_job(workspace, *job);
            return !result->job || dispatch_serve(workspace, notes, result);
        }
    }
    return false;
}

void dispatch_cancel_all(Workspace *workspace)
{
    vector_each (job, &workspace->jobs)
        task_cancel((*job)->task);
}
