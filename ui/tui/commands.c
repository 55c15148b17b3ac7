#include "ui/tui/commands.h"

#include "ui/tui/results.h"

#include <string.h>

static void echo_result(Explorer *explorer, const Run *run, const Result *result)
{
    char *line = run ? words_join(&run->statements.items[run->next - 1].words) : NULL;
    explorer_echo(explorer, line ? line : result->command->name);
    free(line);
}

static void gather_start_error(Explorer *explorer, Error *error)
{
    text_separate(&explorer->start_errors, "\nerror: ");
    text_append(&explorer->start_errors, error->message);
    error_set(error, error->code, "%s", explorer->start_errors.data);
}

// `run` is NULL for a job that nothing waits for.
static void report(Explorer *explorer, const Run *run, Result *result)
{
    // The views themselves say that there is no device.
    bool quiet = result->job || (run && run->origin == ORIGIN_START &&
                                 (result->data || result->error.code == ERROR_DEVICE));
    bool shown = false;
    if (!quiet)
        echo_result(explorer, run, result);
    explorer->heard_key = run && run->origin == ORIGIN_KEY;
    for (int id = 0; id < VIEW_COUNT; id++) {
        View *view = explorer->views[id];
        shown |= view->type->hear && view->type->hear(view, result);
    }
    if (!quiet && run && run->origin == ORIGIN_START)
        gather_start_error(explorer, &result->error);
    if (!quiet)
        output_show(explorer, result, shown && !result->manner.json ? NULL : run);
}

static void take_result(Explorer *explorer, Run *run, Result *result)
{
    report(explorer, run, result);
    if (run) {
        run->job_id = result->job && !result->manner.background ? result->job->id : 0;
        if (!result->job && result->status != STATUS_OK && !result->manner.tolerated)
            run->next = run->statements.count;
    }
    result_free(result);
}

// Most commands need the files and the device, and would block to get them.
static bool must_wait(const Explorer *explorer, const Run *run)
{
    static const char *const independent[] = {"quit", "cancel", "jobs", "help"};
    const char *first = run->statements.items[run->next].words.items[0];
    return run->origin != ORIGIN_START && explorer_is_starting(explorer) &&
           names_find(&(Names)NAMES("command", independent), first) < 0;
}

static void advance_runs(Explorer *explorer)
{
    for (size_t i = 0; i < explorer->runs.count; i++) {
        Run *run = &explorer->runs.items[i];
        while (!run->job_id && run->next < run->statements.count && !must_wait(explorer, run)) {
            const Strings *words = &run->statements.items[run->next++].words;
            Result result = dispatch_words(explorer->workspace, words);
            take_result(explorer, run, &result);
        }
        if (!run->job_id && run->next == run->statements.count) {
            statements_free(&run->statements);
            memmove(run, run + 1, (--explorer->runs.count - i--) * sizeof *run);
        }
    }
}

void runner_run(Explorer *explorer, Origin origin, const char *format, ...)
{
    Text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&line, format, arguments);
    va_end(arguments);
    if (origin != ORIGIN_START)
        explorer_echo(explorer, text_view(&line));
    Run run = {.origin = origin, .keys_pressed = explorer->keys_pressed};
    if (words_split(text_view(&line), &run.statements)) {
        vector_push(&explorer->runs, run);
        advance_runs(explorer);
    } else {
        explorer_say(explorer, STYLE_BAD, "error: " OPEN_QUOTE_MESSAGE);
        statements_free(&run.statements);
    }
    text_free(&line);
}

static Run *run_waiting_for(const Explorer *explorer, int job_id)
{
    vector_each (run, &explorer->runs)
        if (run->job_id == job_id)
            return run;
    return NULL;
}

void runner_serve(Explorer *explorer)
{
    Strings notes = {0};
    for (bool ended = true; ended;) {
        Result result;
        ended = dispatch_serve(explorer->workspace, &notes, &result);
        if (notes.count)
            explorer_say(explorer, STYLE_PLAIN, "%s", *vector_last(&notes));
        strings_free(&notes);
        if (ended)
            take_result(explorer, run_waiting_for(explorer, result.job_id), &result);
    }
    advance_runs(explorer);
}

void runner_cancel_all(Explorer *explorer)
{
    vector_each (run, &explorer->runs)
        while (run->statements.count > run->next)
            strings_free(&run->statements.items[--run->statements.count].words);
    dispatch_cancel_all(explorer->workspace);
}
