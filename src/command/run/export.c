// `export`: one .cl file that holds a kernel, its constants and how to launch it.
#include "command/run/commands.h"

#include "base/file.h"
#include "command/run/description.h"
#include "command/run/export_file.h"
#include "command/run/pick.h"
#include "measure/trial.h"
#include "measure/verify_choices.h"
#include "select/passed_over.h"

#include <string.h>

enum { FORMAT_VERSION = 1 };

typedef struct {
    Workspace *workspace; // only for the main thread
    char *path;           // NULL to print the file
    Layer layer;
    PickWish wish;
    Strings words; // own the wish's strings
    Pick pick;
    ChoiceVerifier check;
    Strings notes;
    bool picked; // else `error` says why not
    Error error;
} Export;

static void choose(void *state)
{
    Export *export = state;
    pick_free(&export->pick);
    export->picked = (export->workspace->context->device == export->check.device ||
                      error_set(&export->error, ERROR_USAGE, "the device was changed meanwhile")) &&
                     pick_kernel(export->workspace, &export->layer, &export->wish, &export->pick,
                                 &export->error);
}

static bool is_verified(const Export *export)
{
    return !export->check.device->profile_path || export->pick.choice.verified;
}

static void gather_notes(Export *export)
{
    const Choice *choice = &export->pick.choice;
    Strings *notes = &export->notes;
    if (choice->kernel)
        *notes = strings_copy(&export->check.rejections);
    vector_each (note, &export->pick.passed_over)
        passed_over_add(notes, xstrdup(*note));
    if (choice->kernel && choice->kernel->embedded && choice->stale &&
        choice->origin == SOURCE_CACHE)
        strings_printf(notes,
                       "The cache's entry for %s is stale: it was tuned with another source of "
                       "that name, or another device or driver.",
                       choice->kernel->name);
    if (choice_needs_verifying(choice) && !is_verified(export))
        strings_printf(notes,
                       "%s is unverified in this configuration on this layer, and a profile "
                       "can't run it. Export or `bench` it on the device itself.",
                       choice->kernel->name);
}

static bool work(Task *task, void *state, Error *error)
{
    Export *export = state;
    export->check.task = task;
    for (bool again = !export->check.device->profile_path; again;) {
        if (!verify_choices(&export->check, &export->pick.choice, 1, error))
            return false;
        again = export->check.rejected;
        if (again)
            task_call_owner(task, choose, export);
        if (!export->picked) {
            *error = export->error;
            return false;
        }
    }
    gather_notes(export);
    // After the printed file, they would become a part of it.
    vector_each (note, &export->notes)
        if (!export->path && export->pick.choice.kernel)
            task_note(task, "%s", *note);
    return task_continue(task, error);
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace;
    const Export *export = state;
    const Choice *choice = &export->pick.choice;
    cJSON *data = outcome->data;
    json_add_integer(data, "tunescope_export", FORMAT_VERSION);
    pick_describe(&export->pick, &export->layer, data);
    vector_each (note, &export->notes)
        outcome_note(outcome, "%s", *note);
    if (!choice->kernel) {
        outcome->status = STATUS_NO;
        return true;
    }
    Plan plan;
    if (!plan_make(choice->kernel, &choice->layer, export->check.device, &choice->config, &plan,
                   error))
        return false;
    json_add_string(data, "device", export->check.device->name);
    if (choice_needs_verifying(choice))
        cJSON_AddBoolToObject(data, "verified", is_verified(export));
    description_add(choice, &plan, data);
    char *text = export_file_text(data, &plan);
    const char *path = export->path;
    bool ok = !path || file_write_atomic(path, text, strlen(text), error);
    json_add_string(data, path ? "path" : "program", path ? path : text);
    free(text);
    plan_free(&plan);
    return ok;
}

static void release(void *state)
{
    Export *export = state;
    choice_verifier_free(&export->check);
    pick_free(&export->pick);
    strings_free(&export->notes);
    strings_free(&export->words);
    free(export->path);
    free(export);
}

// The job outlives the invocation.
static void keep_word(Export *export, const char **word)
{
    if (*word) {
        strings_add(&export->words, *word);
        *word = *vector_last(&export->words);
    }
}

bool export_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error)
{
    static const JobType export_job = {work, finish, release, .returns_number = true};
    const char *path = invocation_value(invocation, "output");
    if (path && invocation_argument(invocation, 1))
        return error_set(error, ERROR_USAGE, "give the file once: as FILE or with -o");
    Export *export = xmalloc(sizeof *export);
    *export = (Export){workspace, xstrdup(path ? path : invocation_argument(invocation, 1)),
                       .check.timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
    PickWish *wish = &export->wish;
    bool ok = pick_read_wish(invocation, wish, error) &&
              context_find_layer(workspace->context, invocation_argument(invocation, 0),
                                 &export->layer, &wish->layer_name, error);
    wish->refuses_wrong = true;
    export->picked = ok && pick_kernel(workspace, &export->layer, wish, &export->pick, error);
    if (!export->picked) {
        release(export);
        return false;
    }
    keep_word(export, &wish->kernel);
    keep_word(export, &wish->config);
    keep_word(export, &wish->layer_name);
    export->check.device = workspace->context->device;
    outcome->job = job_new(&export_job, export);
    return true;
}
