#include "command/subcommand.h"

#include "command/parse.h"
#include "command/rows.h"
#include "command/workspace.h"

typedef struct {
    Workspace *workspace;
    Task *task;
    Invocation *invocation;
    Job *job;
    bool worked;
    cJSON *data; // once it has ended
} Subcommand;

// So that no timing starts meanwhile.
static void set_uses_device(const Subcommand *own, bool uses_device)
{
    vector_each (job, &own->workspace->jobs)
        if ((*job)->task == own->task)
            (*job)->type.uses_device = uses_device;
}

static bool begin(void *state, Error *error)
{
    Subcommand *own = state;
    Outcome outcome = {cJSON_CreateObject()};
    bool ok = rows_run(own->workspace, own->invocation, &outcome, error);
    Job *job = outcome.job;
    ok = ok && (!job || !job->type.uses_device || job_may_start(own->workspace, &job->type, error));
    if (ok && !job) {
        own->data = outcome.data;
        return true;
    }
    cJSON_Delete(outcome.data);
    if (ok && !job->invocation.command)
        job->invocation = invocation_copy(own->invocation);
    if (ok)
        set_uses_device(own, job->type.uses_device);
    else if (job)
        job_free(job);
    own->job = ok ? job : NULL;
    return ok;
}

static bool end(void *state, Error *error)
{
    Subcommand *own = state;
    Job *job = own->job;
    set_uses_device(own, false);
    bool ok =
        own->worked && task_continue(own->task, error) &&
        (!job->type.finish || job->type.finish(own->workspace, job->state, &job->outcome, error));
    if (ok && !job->type.precedes_command) {
        own->data = job->outcome.data;
        job->outcome.data = NULL;
    }
    job_free(job);
    return ok;
}

cJSON *subcommand_run(Workspace *workspace, Task *task, Error *error, const char *word, ...)
{
    SCOPED_STRINGS Strings words = {0};
    va_list rest;
    va_start(rest, word);
    for (; word; word = va_arg(rest, const char *))
        strings_add(&words, word);
    va_end(rest);
    SCOPED_WITH(parsed_free) Parsed parsed;
    Subcommand own = {workspace, task, &parsed.invocation};
    bool ok = parse_words(&words, &parsed, error) && task_continue(task, error);
    while (ok && !own.data && (ok = task_ask_owner(task, begin, &own, error)) && own.job) {
        if (own.job->query)
            own.job->query(task, own.job->state, &own.job->outcome);
        own.worked = own.job->query || own.job->type.work(task, own.job->state, error);
        ok = task_ask_owner(task, end, &own, error);
        own.job = NULL;
    }
    return own.data;
}
