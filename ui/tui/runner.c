#include "ui/tui/runner.h"

#include "ui/text/render.h"
#include "ui/tui/pager.h"
#include "ui/tui/prompt.h"

#include <string.h>

// What the status line can hold; more goes to the pager.
enum { MESSAGE_MOST_LINES = 2, MESSAGE_MOST_BYTES = 220 };

static bool is_brief(const char *text)
{
    size_t lines = 1;
    for (const char *end = text; lines <= MESSAGE_MOST_LINES && (end = strchr(end, '\n')); end++)
        lines++;
    // Two spaces in a row are a table's.
    return lines <= MESSAGE_MOST_LINES && strlen(text) <= MESSAGE_MOST_BYTES && !strstr(text, "  ");
}

// A pane that opened under the hands of a user who has moved on would swallow their keys.
static bool is_awaited(const Explorer *explorer, const Run *run)
{
    return run && run->keys_pressed == explorer->keys_pressed && prompt_kind() == PROMPT_CLOSED;
}

static void show_text(Explorer *explorer, const Run *run, const Result *result, const char *text,
                      bool shown)
{
    Style style = result->status == STATUS_OK      ? STYLE_PLAIN
                  : result->status == STATUS_ERROR ? STYLE_BAD
                                                   : STYLE_WARNING;
    const char *prefix = result->status == STATUS_ERROR ? "error: " : "";
    if (is_brief(text) && !explorer->message.length) {
        explorer_say(explorer, style, "%s%s", prefix, text);
        return;
    }
    text_clear(&explorer->output_title);
    text_clear(&explorer->output);
    text_append(&explorer->output_title, text_view(&explorer->echo));
    text_printf(&explorer->output, "%s%s", prefix, text);
    if (!shown && is_awaited(explorer, run))
        pager_open(explorer, text_view(&explorer->output_title), text_view(&explorer->output));
    else if (!explorer->message.length)
        explorer_say(explorer, style, "%s; O shows the output",
                     result->status == STATUS_OK      ? "done"
                     : result->status == STATUS_ERROR ? "failed"
                                                      : "ended");
}

static void echo_result(Explorer *explorer, const Run *run, const Result *result)
{
    char *line = run ? words_join(&run->statements.items[run->next - 1].words) : NULL;
    explorer_echo(explorer, line ? line : result->command->name);
    free(line);
}

// `run` is NULL for a job that nothing waits for.
static void report(Explorer *explorer, const Run *run, const Result *result)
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
    if (quiet)
        return;
    char *text = !result->data ? xstrdup(result->error.message)
                 : result->wants_json
                     ? cJSON_Print(result->data)
                     : render_text(result->command ? result->command->name : "", result->data);
    for (size_t length = strlen(text); length && text[length - 1] == '\n';)
        text[--length] = '\0';
    show_text(explorer, run, result, text, shown && !result->wants_json);
    free(text);
}

static void take_result(Explorer *explorer, Run *run, Result *result)
{
    report(explorer, run, result);
    if (run) {
        run->job_id = result->job && !result->job->background ? result->job->id : 0;
        if (!result->job && result->status != STATUS_OK && !result->tolerated)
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
    if (words_split(text_view(&line), &run.statements) == SPLIT_OK) {
        vector_push(&explorer->runs, run);
        advance_runs(explorer);
    } else {
        explorer_say(explorer, STYLE_BAD, "error: a quote is not closed");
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
