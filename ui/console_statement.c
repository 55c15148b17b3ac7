// Runs a statement of a script or of the shell, with its redirections and the pager.
#include "ui/console.h"

#include "ui/redirect.h"
#include "ui/text/display.h"
#include "ui/text/render.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

// Background jobs go on while another program has the terminal, and what they say waits for it.
typedef struct {
    Console *console;
    Strings notes;
    VECTOR(Result) results;
} HeldOutput;

static bool serve_quietly(void *context)
{
    HeldOutput *held = context;
    Console *console = held->console;
    poll(NULL, 0, CHILD_CHECK_MS);
    for (Result ended; dispatch_serve(console->workspace, &held->notes, &ended);)
        vector_push(&held->results, ended);
    console_take_signals(console);
    // In the shell, Ctrl-C is the other program's to answer.
    return !console->interruption || (console->outlives_sigint && console->interruption == SIGINT);
}

static void print_held(HeldOutput *held)
{
    vector_each (note, &held->notes)
        console_remark(held->console, "note: %s", *note);
    vector_each (result, &held->results)
        console_print_background(held->console, result);
    strings_free(&held->notes);
    vector_free(&held->results);
}

static void render(const Console *console, const Result *result, Text *text)
{
    render_result(result->command ? result->command->name : NULL, result->data,
                  console->json || result->manner.json, text);
}

static bool overflows_screen(const char *text)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_row || !size.ws_col)
        return false;
    size_t lines = 0;
    for (const char *end; lines < size.ws_row && (end = strchr(text, '\n')); text = end + 1) {
        SCOPED char *line = xstrndup(text, (size_t)(end - text));
        lines += *line ? (display_width(line) + size.ws_col - 1) / size.ws_col : 1;
    }
    return lines >= size.ws_row;
}

// Returns whether the pager has shown the result.
static bool page(Console *console, const Result *result, HeldOutput *held)
{
    const char *pager = getenv("PAGER");
    if (!console->pages || !result->data || result->manner.takes_stdout || console->json ||
        result->manner.json || (pager && !*pager))
        return false;
    SCOPED Text text = {0};
    render(console, result, &text);
    SCOPED_STRINGS Strings words = {0};
    strings_add(&words, "sh");
    strings_add(&words, "-c");
    // As with git, the variable may hold options, and the text stays on the screen afterwards.
    strings_printf(&words, "export LESS=\"${LESS-FX}\"; exec %s",
                   pager ? pager : "less 2>/dev/null");
    return overflows_screen(text_view(&text)) &&
           child_run(&words, &text, NULL, (ChildWatch){serve_quietly, held}, IGNORE_ERROR) == 0;
}

static Result run(Console *console, const Strings *words)
{
    console_begin(console);
    Result result = dispatch_words(console->workspace, words);
    console_await(console, &result);
    return result;
}

// For a command that writes a file to the standard output, as with `-o -`.
static Result run_captured(Console *console, const Strings *words, Text *output)
{
    Error error;
    fflush(stdout);
    int real = dup(STDOUT_FILENO), memory = memfd_create("output", MFD_CLOEXEC);
    bool ok = (real >= 0 && dup2(memory, STDOUT_FILENO) >= 0) ||
              error_errno(&error, "can't redirect the output");
    Result result = ok ? run(console, words) : result_of_error(&error);
    fflush(stdout);
    if (ok && (dup2(real, STDOUT_FILENO) < 0 || !child_read_output(memory, output, &error))) {
        result_free(&result);
        result = result_of_error(&error);
    }
    close(real);
    close(memory);
    return result;
}

// If that fails, the result is printed after all, since it may have taken hours.
static void send_result(Console *console, const Statement *statement, Result *result, Text *output,
                        const char *place, HeldOutput *held)
{
    Error error;
    if (!result->manner.takes_stdout)
        render(console, result, output);
    Status status = redirect_send(console->workspace, statement, output,
                                  (ChildWatch){serve_quietly, held}, &error);
    if (console->interruption) {
        result->status = STATUS_INTERRUPTED;
        return;
    }
    if (result->manner.takes_stdout || (status == STATUS_ERROR && !console->json))
        console_print(console, result, place);
    if (status == STATUS_ERROR)
        console_print_error(console, &error, place);
    result->status = status > result->status ? status : result->status;
}

Result console_run(Console *console, const Statement *statement, const char *place)
{
    SCOPED_WITH(print_held) HeldOutput held = {console};
    SCOPED Text output = {0};
    Manner manner;
    Error error;
    Result result = !redirect_check(console->workspace, statement, &manner, &error)
                        ? (Result){.status = STATUS_ERROR, .error = error, .manner = manner}
                    : manner.takes_stdout ? run_captured(console, &statement->words, &output)
                                          : run(console, &statement->words);
    if (redirect_takes(statement, &result))
        send_result(console, statement, &result, &output, place, &held);
    else if (!page(console, &result, &held))
        console_print(console, &result, place);
    result_free(&result);
    return result;
}
