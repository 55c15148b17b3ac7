// `export`: one .cl file that holds a kernel, its constants and how to launch it.
#include "command/run/commands.h"

#include "base/file.h"
#include "context/cache/missing_cache.h"
#include "context/export/export.h"

#include <string.h>

typedef struct {
    Export export;
    char *path;       // NULL to print the file
    char *cache_note; // or NULL
} ExportJob;

static bool work(Task *task, void *state, Error *error)
{
    ExportJob *job = state;
    if (!export_verify(&job->export, task, error))
        return false;
    // After the printed file, they would become a part of it.
    vector_each (note, &job->export.notes)
        if (!job->path && job->export.pick.choice.kernel)
            task_note(task, "%s", *note);
    if (!job->path && job->export.pick.choice.kernel && job->cache_note)
        task_note(task, "%s", job->cache_note);
    return task_continue(task, error);
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace;
    Export *export = &((ExportJob *)state)->export;
    const Choice *choice = &export->pick.choice;
    cJSON *data = outcome->data;
    json_add_integer(data, "tunescope_export", EXPORT_FORMAT_VERSION);
    pick_describe(&export->pick, &export->layer, data);
    outcome_take_notes(outcome, &export->notes);
    if (!choice->kernel) {
        outcome->status = STATUS_NO;
        return true;
    }
    Plan plan;
    if (!plan_make(choice->kernel, &choice->layer, export->verifier.device, &choice->config, &plan,
                   error))
        return false;
    json_add_string(data, "device", export->verifier.device->name);
    if (choice_needs_verifying(choice))
        cJSON_AddBoolToObject(data, "verified", export_is_verified(export));
    export_describe_plan(choice, &plan, data);
    SCOPED char *text = export_file_text(data, &plan);
    const char *path = ((ExportJob *)state)->path;
    bool ok = !path || file_write_atomic(path, text, strlen(text), error);
    json_add_string(data, path ? "path" : "program", path ? path : text);
    plan_free(&plan);
    return ok;
}

static void release(void *state)
{
    SCOPED ExportJob *job = state;
    export_free(&job->export);
    free(job->path);
    free(job->cache_note);
}

bool run_export(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error)
{
    static const JobType export_job = {work, finish, release, .returns_number = true};
    const char *path = invocation_value(invocation, "output"), *name = NULL;
    if (path && invocation_argument(invocation, 1))
        return error_set(error, ERROR_USAGE, "give the file once: as FILE or with -o");
    ExportJob *job = xmalloc(sizeof *job);
    *job = (ExportJob){{workspace->context},
                       xstrdup(path ? path : invocation_argument(invocation, 1))};
    Export *export = &job->export;
    bool ok = pick_read_request(invocation, &export->request, error) &&
              context_find_layer(export->context, invocation_argument(invocation, 0),
                                 &export->layer, &name, error);
    export->layer_name = xstrdup(name);
    if (!ok || !export_pick(export, error)) {
        release(job);
        return false;
    }
    job->cache_note = missing_cache_note(workspace->context);
    outcome->job = job_new(&export_job, job);
    return true;
}
