#include "command/dispatch.h"

#include "base/file.h"
#include "base/words.h"
#include "command/overwrite.h"
#include "command/rows.h"
#include "command/table.h"
#include "command/workspace.h"
#include "context/cache/missing_cache.h"
#include "context/cache/recovery.h"
#include "context/model/model_plan.h"

#include <string.h>

enum { SIGNAL_CHECK_MS = 50 };

Result result_of_error(const Error *error)
{
    Status status = error->code == ERROR_INTERRUPTED ? STATUS_INTERRUPTED : STATUS_ERROR;
    return (Result){.status = status, .error = *error};
}

// A script waits for each job, so these would find nothing to act on, or would end it early.
static bool is_replayable(const Command *command)
{
    static const char *const passing[] = {"cancel",       "complete",    "help",      "history",
                                          "history save", "jobs",        "quit",      "tune extend",
                                          "tune pause",   "tune resume", "tune skip", "tune status",
                                          "tune stop",    "wait"};
    return names_find(&(Names)NAMES("command", passing), command->name) < 0;
}

static void note_missing_cache(const Workspace *workspace, const Command *command, Outcome *outcome)
{
    static const char *const others[] = {"model plan", "run"};
    if (!command->follows_plan && names_find(&(Names)NAMES("command", others), command->name) < 0)
        return;
    SCOPED char *note = missing_cache_note(workspace->context);
    if (note)
        outcome_note(outcome, "%s", note);
}

// `line` is for the history, and may be NULL.
static Result make_result(Workspace *workspace, const Command *command, const char *line, bool ok,
                          Outcome *outcome, const Error *error)
{
    workspace->context->revision++;
    recovery_discard_saved(workspace->context);
    if (ok)
        note_missing_cache(workspace, command, outcome);
    Result result =
        ok ? (Result){.status = outcome->status, .data = outcome->data} : result_of_error(error);
    result.command = command;
    if (!ok)
        cJSON_Delete(outcome->data);
    else if (line && result.status <= STATUS_NO && is_replayable(command))
        strings_printf(&workspace->history, "%s%s", result.status == STATUS_NO ? "try " : "", line);
    return result;
}

static bool plan(Task *task, void *choices, Error *error)
{
    task_report(task, -1, -1, "choosing layouts");
    return model_choices_make(choices, task, error);
}

static bool keep(Workspace *workspace, void *choices, Outcome *outcome, Error *error)
{
    (void)outcome, (void)error;
    context_keep_choices(workspace->context, model_choices_retain(choices));
    return true;
}

static void release(void *choices)
{
    model_choices_release(choices);
}

// It comes before a command that follows the plan, whose handler runs when it has ended.
static Job *planning_job(Workspace *workspace)
{
    static const JobType type = {
        plan, keep, release, .returns_number = true, .only_reads = true, .precedes_command = true};
    Selector selector;
    Error unused; // the command meets it again, and reports it
    ModelChoices *choices =
        workspace->context->model && context_selector(workspace->context, &selector, &unused)
            ? context_begin_choices(workspace->context, &selector)
            : NULL;
    return choices ? job_new(&type, choices) : NULL;
}

// `job_id` is that of the job that preceded the command, or 0.
static Result run_invocation(Workspace *workspace, const Invocation *invocation,
                             const Strings *words, Manner manner, int job_id)
{
    const Command *command = invocation->command;
    Outcome outcome = {.data = cJSON_CreateObject()};
    Error error;
    if (!job_id)
        open_caches_refresh(workspace->context);
    // In the background, the next command could change what this one is about.
    if (command->follows_plan && !job_id && !manner.background && !rows_operations(workspace))
        outcome.job = planning_job(workspace);
    bool ok = outcome.job || (overwrite_check(workspace, invocation, &error) &&
                              rows_run(workspace, invocation, &outcome, &error));
    SCOPED char *line = words_join(words);
    Job *job = outcome.job;
    if (job) {
        job->command = command;
        if (!job->invocation.command)
            job->invocation = invocation_copy(invocation);
        job->line = xstrdup(line);
        job->words = strings_copy(words);
        job->id = job_id;
        job->manner = manner;
        ok = ok && job_start(workspace, job, &error);
    }
    Result result;
    if (job && ok) {
        workspace->context->revision++;
        cJSON_Delete(outcome.data);
        result = (Result){.command = command, .job = job, .job_id = job->id};
    } else {
        if (job)
            job_free(job);
        result =
            make_result(workspace, command, manner.unrecorded ? NULL : line, ok, &outcome, &error);
    }
    result.manner = manner;
    return result;
}

static Result run_simple(Workspace *workspace, const char *name, const Strings *arguments)
{
    Invocation invocation = {.command = table_find(name), .arguments = *arguments};
    SCOPED_STRINGS Strings words = strings_split(name, " ");
    vector_each (argument, arguments)
        strings_add(&words, *argument);
    Result result = run_invocation(workspace, &invocation, &words, (Manner){0}, 0);
    return result;
}

static Result add_to_history(Workspace *workspace, const char *command, const char *value)
{
    SCOPED char *quoted = words_quote(value);
    strings_printf(&workspace->history, "%s %s", command, quoted);
    workspace->context->revision++;
    return (Result){0};
}

Result dispatch_setting(Workspace *workspace, const OptionUse *setting)
{
    const char *name = setting->option->name;
    // A real device and a cache are only noted, so that a command that needs neither pays for
    // neither.
    if (strcmp(name, "device") == 0 && !text_ends_with(setting->value, ".json")) {
        context_request_device(workspace->context, setting->value);
        return add_to_history(workspace, "device", setting->value);
    }
    if (strcmp(name, "cache") == 0) {
        open_caches_name(workspace->context, setting->value);
        return add_to_history(workspace, "cache open", setting->value);
    }
    bool switches_off = text_starts_with(name, "no-");
    const char *command = switches_off ? name + strlen("no-") : name;
    if (!table_find(command) || !(setting->value || switches_off))
        return (Result){0};
    SCOPED_STRINGS Strings arguments = {0};
    strings_add(&arguments, switches_off ? "off" : setting->value);
    return run_simple(workspace, command, &arguments);
}

Result dispatch_parsed(Workspace *workspace, const Parsed *parsed)
{
    const Command *command = parsed->invocation.command;
    if (invocation_has(&parsed->globals, "help")) {
        SCOPED_STRINGS Strings topic =
            command ? strings_split(command->name, " ") : strings_copy(&parsed->globals.arguments);
        return run_simple(workspace, "help", &topic);
    }
    if (!command)
        return (Result){0};
    return run_invocation(workspace, &parsed->invocation, &parsed->own_words, parsed->manner, 0);
}

// The result has a job if the command goes on, under the same number.
static Result finish_job(Workspace *workspace, Job *job)
{
    bool ok = job->succeeded && (!job->type.finish || job->type.finish(workspace, job->state,
                                                                       &job->outcome, &job->error));
    if (ok && job->type.precedes_command && task_continue(job->task, &job->error)) {
        Result result =
            run_invocation(workspace, &job->invocation, &job->words, job->manner, job->id);
        if (result.status == STATUS_ERROR)
            words_explain_error(&job->words, &result.error);
        return result;
    }
    ok = ok && !job->type.precedes_command;
    Outcome outcome = job->outcome;
    job->outcome.data = NULL;
    if (task_cancelled(job->task))
        outcome.status = STATUS_INTERRUPTED;
    return make_result(workspace, job->command, job->manner.unrecorded ? NULL : job->line, ok,
                       &outcome, &job->error);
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
            ? make_result(workspace, job->command, job->line, false, &(Outcome){0}, &error)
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

// The command that follows a setting depends on it, so a setting's job is waited for here.
static Result await_setting(Workspace *workspace, Job *job, Strings *notes)
{
    while (!task_serve(job->task, notes) && !is_abandoned(job)) {
        poll(&(struct pollfd){task_descriptor(job->task), POLLIN, 0}, 1, SIGNAL_CHECK_MS);
        if (workspace->interrupted && workspace->interrupted())
            task_cancel(job->task);
    }
    return end_job(workspace, job);
}

static Result apply_settings(Workspace *workspace, Parsed *parsed, Strings *notes)
{
    static const char *const starting[] = {"commands", "file", "keep-going", "shell", "version"};
    Error error;
    for (size_t i = 0; i < COUNT_OF(starting); i++) {
        if (invocation_has(&parsed->globals, starting[i])) {
            error_set(&error, ERROR_USAGE, "--%s applies only when starting the program",
                      starting[i]);
            return result_of_error(&error);
        }
    }
    if (parsed->globals.arguments.count && !invocation_has(&parsed->globals, "help")) {
        table_unknown(parsed->globals.arguments.items[0], &error);
        return result_of_error(&error);
    }
    parsed_sort_settings(parsed);
    vector_each (use, &parsed->globals.options) {
        Result result = dispatch_setting(workspace, use);
        if (result.job)
            result = await_setting(workspace, result.job, notes);
        if (result.status != STATUS_OK)
            return result;
        const cJSON *note;
        cJSON_ArrayForEach (note, json_get(result.data, "notes"))
            strings_add(notes, note->valuestring);
        result_free(&result);
    }
    return (Result){0};
}

static void pass_notes_on(const Strings *notes, const Result *result)
{
    vector_each (note, notes) {
        if (result->job)
            task_note(result->job->task, "%s", *note);
        else if (result->data)
            outcome_note(&(Outcome){.data = result->data}, "%s", *note);
    }
}

Result dispatch_words(Workspace *workspace, const Strings *words)
{
    Parsed parsed;
    Error error;
    SCOPED_STRINGS Strings notes = {0};
    Result result = parse_words(words, &parsed, &error) ? apply_settings(workspace, &parsed, &notes)
                                                        : result_of_error(&error);
    if (result.status == STATUS_OK)
        result = dispatch_parsed(workspace, &parsed);
    if (result.status == STATUS_OK && !result.data && !result.job)
        result.data = cJSON_CreateObject(); // the words were only settings
    if (result.status == STATUS_ERROR)
        words_explain_error(words, &result.error);
    pass_notes_on(&notes, &result);
    result.manner = parsed.manner;
    parsed_free(&parsed);
    return result;
}

bool dispatch_would_drop_layers(const Workspace *workspace, const Strings *words)
{
    Parsed parsed;
    Error ignored; // running the words reports it
    const Invocation *own = &parsed.invocation;
    bool opens = false;
    if (parse_words(words, &parsed, &ignored)) {
        bool is_open = own->command && strcmp(own->command->name, "open") == 0;
        const char *path =
            is_open ? invocation_argument(own, 0) : invocation_value(&parsed.globals, "open");
        opens = path && !file_has_extension(path, ".json");
    }
    parsed_free(&parsed);
    return opens && context_has_unsaved(workspace->context, UNSAVED_LAYERS);
}

void result_free(Result *result)
{
    cJSON_Delete(result->data);
    result->data = NULL;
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
