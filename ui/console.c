#include "ui/console.h"

#include "base/clock.h"
#include "context/cache/recovery.h"
#include "ui/signals.h"
#include "ui/text/display.h"
#include "ui/text/render.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

Console console_new(Workspace *workspace)
{
    workspace->interrupted = signals_interrupted;
    return (Console){.workspace = workspace, .signal_descriptor = signals_watch()};
}

static void allow_exit(const Console *console, const char *last_output)
{
    const Workspace *workspace = console->workspace;
    // Of a script's work, only edits of a cache are ever kept.
    bool would_lose_work =
        workspace->jobs.count || context_has_unsaved(workspace->context, UNSAVED_CACHE);
    for (Unsaved kind = 0; console->outlives_sigint && kind < UNSAVED_COUNT; kind++)
        would_lose_work |= context_has_unsaved(workspace->context, kind);
    signals_allow_exit(would_lose_work            ? EXIT_NEVER
                       : console->outlives_sigint ? EXIT_UNLESS_SIGINT
                                                  : EXIT_ALWAYS,
                       last_output);
}

void console_begin(const Console *console)
{
    allow_exit(console, console->json
                            ? "{\"error\":{\"code\":\"interrupted\",\"message\":\"interrupted\"}}\n"
                            : NULL);
}

static void make_room(Console *console)
{
    progress_bar_clear(&console->bar);
    if (console->clear_prompt)
        console->clear_prompt();
    console->clear_prompt = NULL;
}

void console_remark(Console *console, const char *format, ...)
{
    SCOPED Text raw = {0}, safe = {0};
    text_printf_arguments(&raw, format);
    display_escape(text_view(&raw), true, &safe);
    make_room(console);
    fprintf(stderr, "%s\n", safe.data);
}

static void print_json(const cJSON *data, FILE *stream)
{
    SCOPED char *json = render_json(data);
    fprintf(stream, "%s\n", json);
}

// `json` is the stream for its JSON form, or NULL.
static void print_error(Console *console, const Error *error, const char *place, FILE *json)
{
    Error placed = *error;
    if (place)
        error_prefix(&placed, "%s", place);
    console_remark(console, "tunescope: %s", placed.message);
    if (json) {
        SCOPED_JSON cJSON *data = cJSON_CreateObject();
        cJSON *object = cJSON_AddObjectToObject(data, "error");
        json_add_string(object, "code", error_code_name(placed.code));
        json_add_string(object, "message", placed.message);
        print_json(data, json);
    }
}

static void flush_output(Console *console)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    Error error;
    console->output = errno == EPIPE ? OUTPUT_CLOSED : OUTPUT_FAILED;
    error_errno(&error, "can't write the output");
    clearerr(stdout);
    if (console->output == OUTPUT_FAILED)
        print_error(console, &error, NULL, NULL);
}

static bool is_stdout_closed(void)
{
    struct pollfd output = {fileno(stdout)};
    return poll(&output, 1, 0) > 0 && output.revents & POLLERR;
}

Status console_print(Console *console, Result *result, const char *place)
{
    bool json = console->json || result->manner.json;
    const char *command = result->command ? result->command->name : NULL;
    FILE *stream = result->manner.takes_stdout ? stderr : stdout;
    // The reader of the output may have stopped reading.
    if (!console->outlives_sigint)
        allow_exit(console, NULL);
    make_room(console);
    if (result->manner.takes_stdout && result->status == STATUS_ERROR && is_stdout_closed()) {
        console->output = OUTPUT_CLOSED;
        result->status = STATUS_OK;
    } else if (result->job) {
        console_remark(console, "[%d] started: %s", result->job_id, result->job->line);
    } else if (!result->data) {
        print_error(console, &result->error, place, json ? stream : NULL);
    } else if (json) {
        print_json(result->data, stream);
        // Most tests ask for JSON, and so check the command's renderer too.
        if (data_is_checked())
            free(render_text(command, result->data));
    } else {
        SCOPED char *text = render_text(command, result->data);
        fputs(text, stream);
    }
    flush_output(console);
    signals_allow_exit(EXIT_NEVER, NULL);
    result_free(result);
    return result->status;
}

Status console_print_error(Console *console, const Error *error, const char *place)
{
    Result result = result_of_error(error);
    return console_print(console, &result, place);
}

bool console_sleep(Console *console, int descriptor)
{
    struct pollfd descriptors[2 + MAX_JOBS] = {{descriptor, POLLIN, 0},
                                               {console->signal_descriptor, POLLIN, 0}};
    size_t jobs = dispatch_descriptors(console->workspace, descriptors + 2);
    return poll(descriptors, 2 + jobs, jobs ? PROGRESS_STEP_MS : -1) > 0 && descriptors[0].revents;
}

bool console_note_signal(Console *console, int number)
{
    bool interrupts = number == SIGINT || number == SIGTERM || number == SIGHUP;
    // The shell forgets a SIGINT, which must not hide one of the others.
    if (interrupts && (!console->interruption || number != SIGINT))
        console->interruption = number;
    return interrupts;
}

bool console_take_signals(Console *console)
{
    bool interrupted = false;
    for (int number; (number = signals_take());)
        interrupted |= console_note_signal(console, number);
    return interrupted;
}

void console_print_background(Console *console, Result *result)
{
    Status status = console_print(console, result, NULL);
    // A job that `cancel` ended is no failure, and a signal is noticed by itself.
    if (status != STATUS_INTERRUPTED && !result->manner.tolerated &&
        status > console->background_status)
        console->background_status = status;
}

// Returns true, with its result, once the job `awaited` has ended.
static bool serve(Console *console, int awaited, Result *result)
{
    for (;;) {
        SCOPED_STRINGS Strings notes = {0};
        Result ended;
        bool any = dispatch_serve(console->workspace, &notes, &ended);
        vector_each (note, &notes)
            console_remark(console, "note: %s", *note);
        if (!any)
            return false;
        if (ended.job_id == awaited) {
            *result = ended;
            return true;
        }
        console_print_background(console, &ended);
    }
}

void console_serve(Console *console)
{
    serve(console, 0, NULL);
}

// A command may go from one job to the next, and keeps its number.
static Task *task_of(const Workspace *workspace, int id)
{
    Job **job = workspace->jobs.items;
    while ((*job)->id != id)
        job++;
    return (*job)->task;
}

static Result follow(Console *console, Job *job)
{
    Result result;
    console->bar = (ProgressBar){.started = clock_now()};
    for (int id = job->id; !serve(console, id, &result); console_sleep(console, -1)) {
        Task *task = task_of(console->workspace, id);
        Progress progress = task_progress(task);
        progress_bar_draw(&console->bar, &progress);
        if (console_take_signals(console))
            task_cancel(task);
    }
    progress_bar_clear(&console->bar);
    return result;
}

void console_await(Console *console, Result *result)
{
    signals_allow_exit(EXIT_NEVER, NULL);
    if (result->job && !result->manner.background)
        *result = follow(console, result->job);
}

void console_drain(Console *console)
{
    while (console->workspace->jobs.count) {
        if (console->interruption)
            dispatch_cancel_all(console->workspace);
        Result result = follow(console, console->workspace->jobs.items[0]);
        console_print_background(console, &result);
    }
}
