#include "command/cache/read_job.h"

#include "command/workspace.h"
#include "context/caches.h"

static bool work(Task *task, void *state, Error *error)
{
    ReadJob *read_job = state;
    read_job->task = task;
    Error cause;
    if (read_job->names_path && !key_names_load(read_job->key_names, read_job->names_path, &cause))
        outcome_note(&read_job->outcome, "The decoded names weren't read: %s.", cause.message);
    return read_job->type->work(read_job, error);
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    ReadJob *read_job = state;
    workspace->context->caches->names_loaded |= read_job->names_path != NULL;
    if (read_job->type->finish && !read_job->type->finish(read_job, workspace, error))
        return false;
    Outcome empty = *outcome;
    *outcome = read_job->outcome;
    read_job->outcome = empty;
    return true;
}

static void release(void *state)
{
    ReadJob *read_job = state;
    if (read_job->type->release)
        read_job->type->release(read_job->product);
    invocation_free(&read_job->invocation);
    cJSON_Delete(read_job->outcome.data);
    cache_release(read_job->open);
    cache_release(read_job->saved);
    free(read_job->open_path);
    free(read_job->names_path);
    free(read_job);
}

static bool take_open_cache(ReadJob *read_job, Workspace *workspace, Error *error)
{
    const Draft *draft = open_caches_for_reading(workspace->context, error);
    if (!draft)
        return false;
    read_job->open = cache_retain(draft_cache(draft));
    read_job->saved = cache_retain(draft_saved(draft));
    read_job->open_path = xstrdup(draft_path(draft));
    return true;
}

// An argument is read from the disk, even if it is open.
static void note_unsaved_arguments(ReadJob *read_job, const OpenCaches *caches)
{
    vector_each (path, &read_job->invocation.arguments) {
        const OpenFile *file = open_caches_find_file(caches, *path);
        if (file && draft_has_edits(file->draft))
            outcome_note(&read_job->outcome, "This leaves out the unsaved edits to %s.", *path);
    }
}

ReadJob *read_job_start(const ReadJobType *type, unsigned needs, Workspace *workspace,
                        const Invocation *invocation, Outcome *outcome, Error *error)
{
    ReadJob *read_job = xcalloc(1, sizeof *read_job);
    read_job->type = type;
    read_job->job_type = (JobType){work, finish, release, .returns_number = type->returns_number,
                                   .only_reads = type->only_reads};
    if ((needs & NEEDS_OPEN_CACHE && !take_open_cache(read_job, workspace, error)) ||
        (needs & NEEDS_CACHE_CHECK &&
         !context_cache_check(workspace->context, &read_job->cache_check, error))) {
        release(read_job);
        return NULL;
    }
    if (needs & NEEDS_NAMES) {
        read_job->key_names = workspace->context->caches->key_names;
        read_job->names_path =
            workspace->context->caches->names_loaded ? NULL : open_caches_names_path();
    }
    read_job->invocation = (Invocation){invocation->command, strings_copy(&invocation->arguments)};
    vector_each (use, &invocation->options)
        vector_push(&read_job->invocation.options, (OptionUse){use->option, xstrdup(use->value)});
    read_job->outcome.data = cJSON_CreateObject();
    if (needs & READS_ARGUMENTS)
        note_unsaved_arguments(read_job, workspace->context->caches);
    outcome->job = job_new(&read_job->job_type, read_job);
    return read_job;
}

ReadJob *read_job_start_on_file(const ReadJobType *type, unsigned needs, Workspace *workspace,
                                const Invocation *invocation, Outcome *outcome, Error *error)
{
    needs |= invocation->arguments.count ? READS_ARGUMENTS : NEEDS_OPEN_CACHE;
    return read_job_start(type, needs, workspace, invocation, outcome, error);
}

Cache *read_job_cache(ReadJob *read_job, Error *error)
{
    const char *path =
        read_job->open ? read_job->open_path : read_job->invocation.arguments.items[0];
    json_add_string(read_job->outcome.data, "file", path);
    return read_job->open ? cache_retain(read_job->open) : cache_read(path, false, error);
}
