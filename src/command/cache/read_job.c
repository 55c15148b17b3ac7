#include "command/cache/read_job.h"

#include "command/cache/drafts.h"
#include "command/workspace.h"

static bool work(Task *task, void *state, Error *error)
{
    Inquiry *inquiry = state;
    inquiry->task = task;
    Error cause;
    if (inquiry->names_path && !glossary_load(inquiry->glossary, inquiry->names_path, &cause))
        outcome_note(&inquiry->outcome, "The decoded names weren't read: %s.", cause.message);
    return inquiry->type->work(inquiry, error);
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    Inquiry *inquiry = state;
    workspace->caches->names_loaded |= inquiry->names_path != NULL;
    if (inquiry->type->finish && !inquiry->type->finish(inquiry, workspace, error))
        return false;
    Outcome empty = *outcome;
    *outcome = inquiry->outcome;
    inquiry->outcome = empty;
    return true;
}

static void release(void *state)
{
    Inquiry *inquiry = state;
    if (inquiry->type->release)
        inquiry->type->release(inquiry->product);
    invocation_free(&inquiry->invocation);
    cJSON_Delete(inquiry->outcome.data);
    cache_release(inquiry->open);
    cache_release(inquiry->saved);
    free(inquiry->open_path);
    free(inquiry->names_path);
    free(inquiry);
}

static bool take_open_cache(Inquiry *inquiry, Workspace *workspace, Error *error)
{
    const Draft *draft = drafts_for_reading(workspace, error);
    if (!draft)
        return false;
    inquiry->open = cache_retain(draft_cache(draft));
    inquiry->saved = cache_retain(draft_saved(draft));
    inquiry->open_path = xstrdup(draft_path(draft));
    return true;
}

// An argument is read from the disk, even if it is open.
static void note_unsaved_arguments(Inquiry *inquiry, const OpenCaches *caches)
{
    vector_each (path, &inquiry->invocation.arguments) {
        const OpenFile *file = drafts_find(caches, *path);
        if (file && draft_has_edits(file->draft))
            outcome_note(&inquiry->outcome, "This leaves out the unsaved edits to %s.", *path);
    }
}

Inquiry *inquiry_start(const InquiryType *type, unsigned needs, Workspace *workspace,
                       const Invocation *invocation, Outcome *outcome, Error *error)
{
    Inquiry *inquiry = xcalloc(1, sizeof *inquiry);
    inquiry->type = type;
    inquiry->job_type = (JobType){work, finish, release, .returns_number = type->returns_number,
                                  .only_reads = type->only_reads};
    if ((needs & NEEDS_OPEN_CACHE && !take_open_cache(inquiry, workspace, error)) ||
        (needs & NEEDS_JUDGE && !judge_init(&inquiry->judge, workspace, error))) {
        release(inquiry);
        return NULL;
    }
    if (needs & NEEDS_NAMES) {
        inquiry->glossary = workspace->caches->glossary;
        inquiry->names_path = workspace->caches->names_loaded ? NULL : drafts_names_path();
    }
    inquiry->invocation = (Invocation){invocation->command, strings_copy(&invocation->arguments)};
    vector_each (use, &invocation->options)
        vector_push(&inquiry->invocation.options, (OptionUse){use->option, xstrdup(use->value)});
    inquiry->outcome.data = cJSON_CreateObject();
    if (needs & READS_ARGUMENTS)
        note_unsaved_arguments(inquiry, workspace->caches);
    outcome->job = job_new(&inquiry->job_type, inquiry);
    return inquiry;
}

Inquiry *inquiry_start_on_file(const InquiryType *type, unsigned needs, Workspace *workspace,
                               const Invocation *invocation, Outcome *outcome, Error *error)
{
    needs |= invocation->arguments.count ? READS_ARGUMENTS : NEEDS_OPEN_CACHE;
    return inquiry_start(type, needs, workspace, invocation, outcome, error);
}

Cache *inquiry_subject(Inquiry *inquiry, Error *error)
{
    const char *path = inquiry->open ? inquiry->open_path : inquiry->invocation.arguments.items[0];
    json_add_string(inquiry->outcome.data, "file", path);
    return inquiry->open ? cache_retain(inquiry->open) : cache_read(path, false, error);
}
