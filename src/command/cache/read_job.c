#include "command/cache/read_job.h"

static bool work(Task *task, void *state, Error *error)
{
    ReadJob *read_job = state;
    read_job->task = task;
    Error cause;
    if (read_job->names_path &&
        !key_names_load(read_job->describer.key_names, read_job->names_path, &cause))
        outcome_note(read_job->outcome, "The decoded names weren't read: %s.", cause.message);
    if (read_job->type.needs & NEEDS_FILE) {
        json_add_string(read_job->outcome->data, "file", read_job->path);
        if (!read_job->cache && !(read_job->cache = cache_read(read_job->path, false, error)))
            return false;
    }
    return read_job->type.work(read_job, error);
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)outcome;
    ReadJob *read_job = state;
    workspace->context->caches->names_loaded |= read_job->names_path != NULL;
    return !read_job->type.finish || read_job->type.finish(read_job, workspace, error);
}

static void release(void *state)
{
    SCOPED ReadJob *read_job = state;
    if (read_job->product)
        read_job->type.release(read_job->product);
    cache_release(read_job->cache);
    cache_release(read_job->saved);
    problem_set_release(read_job->problems);
    free(read_job->path);
    free(read_job->names_path);
}

ReadJob *read_job_start(ReadJobType type, Workspace *workspace, const Invocation *invocation,
                        Outcome *outcome, Error *error)
{
    Context *context = workspace->context;
    unsigned needs = type.needs;
    if (needs & NEEDS_FILE)
        needs |= invocation->arguments.count ? READS_ARGUMENTS : NEEDS_OPEN_CACHE;
    const Draft *draft = NULL;
    Describer describer = {context->caches->key_names};
    if ((needs & NEEDS_OPEN_CACHE && !(draft = open_caches_for_reading(context, error))) ||
        (needs & NEEDS_CATALOGS && !context_cache_check(context, &describer.cache_check, error)))
        return NULL;
    ReadJob *read_job = xmalloc(sizeof *read_job);
    Job *job = outcome->job =
        job_new(&(JobType){work, finish, release, .returns_number = type.returns_number,
                           .only_reads = type.only_reads},
                read_job);
    job->invocation = invocation_copy(invocation);
    *read_job = (ReadJob){type, &job->invocation, &job->outcome, .describer = describer};
    read_job->path = xstrdup(draft ? draft_path(draft) : invocation_argument(invocation, 0));
    if (draft) {
        read_job->cache = cache_retain(draft_cache(draft));
        read_job->saved = cache_retain(draft_saved(draft));
    }
    if (needs & NEEDS_PROBLEMS && context_problems(context) &&
        (read_job->device = context_device(context, IGNORE_ERROR)))
        read_job->problems = problem_set_retain(context_problems(context));
    if (needs & NEEDS_NAMES && !context->caches->names_loaded)
        read_job->names_path = open_caches_names_path();
    // An argument is read from the disk, even if it is open.
    vector_each (path, &invocation->arguments) {
        draft = needs & READS_ARGUMENTS ? open_caches_find(context, *path) : NULL;
        if (draft && draft_has_edits(draft))
            outcome_note(read_job->outcome, "This leaves out the unsaved edits to %s.", *path);
    }
    return read_job;
}

bool read_job_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                  Error *error)
{
    return read_job_start(*invocation->command->read_job, workspace, invocation, outcome, error);
}
