#include "ui/batch.h"

#include "command/cache/open.h"
#include "command/words.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_STATEMENT_KIB = 64 };

typedef struct {
    Console *console;
    const char *origin;
    bool keep_going;
    size_t lines_done;
    Status status; // the worst so far
    bool stopped;
} Script;

static void count_status(Script *script, Status status)
{
    if (status > script->status)
        script->status = status;
    script->stopped |= status == STATUS_INTERRUPTED || (status != STATUS_OK && !script->keep_going);
}

static bool goes_on(Script *script)
{
    Console *console = script->console;
    console_take_signals(console);
    count_status(script, console->interruption ? STATUS_INTERRUPTED : console->background_status);
    return !script->stopped && !console->workspace->quitting;
}

static char *place_of(const Script *script, size_t line)
{
    return xasprintf("%s:%zu", script->origin, script->lines_done + line);
}

static void fail_at(Script *script, size_t line, const Error *error)
{
    char *place = place_of(script, line);
    count_status(script, console_print_error(script->console, error, place));
    script->stopped = true;
    free(place);
}

static void run_statement(Script *script, const Statement *statement)
{
    Console *console = script->console;
    Result result = dispatch_words(console->workspace, &statement->words);
    console_await(console, &result);
    char *place = place_of(script, statement->line);
    Status status = console_print(console, &result, place);
    if (!result.tolerated || status == STATUS_INTERRUPTED)
        count_status(script, status);
    if (status == STATUS_NO && script->stopped)
        console_remark(console,
                       "tunescope: %s: the answer to '%s' is no, so the script stops at line %zu",
                       place, result.command->name, script->lines_done + statement->line);
    free(place);
}

// Returns false, having run nothing, when the text is unfinished and `more_follows`.
static bool run_lines(Script *script, const char *text, bool more_follows)
{
    Statements statements = {0};
    bool open_quote = words_split(script->lines_done ? text : text_skip_bom(text), &statements) ==
                      SPLIT_OPEN_QUOTE;
    bool waits = more_follows &&
                 (open_quote || text_ends_with(text, "\\\n") || text_ends_with(text, "\\\r\n"));
    for (size_t i = 0; i < statements.count && !waits && goes_on(script); i++) {
        Error error;
        if (open_quote && i + 1 == statements.count) {
            error_set(&error, ERROR_USAGE, "a quote is never closed");
            fail_at(script, statements.items[i].line, &error);
        } else {
            run_statement(script, &statements.items[i]);
        }
    }
    for (const char *at = text; !waits && (at = strchr(at, '\n')); at++)
        script->lines_done++;
    statements_free(&statements);
    return !waits;
}

// Edits are written after status 0 or 1, and never after an error or an interrupt.
static bool save_edits(Script *script, Error *error)
{
    Workspace *workspace = script->console->workspace;
    if (script->status <= STATUS_NO)
        return open_caches_save(workspace, error);
    if (open_caches_unsaved(workspace))
        console_remark(script->console, "tunescope: the edits to the cache were not saved");
    return true;
}

static Status finish(Script *script)
{
    Console *console = script->console;
    if (script->stopped)
        dispatch_cancel_all(console->workspace);
    console_drain(console);
    goes_on(script);
    Error error;
    return save_edits(script, &error) ? script->status : console_print_error(console, &error, NULL);
}

Status batch_run_command(Console *console, const Parsed *parsed)
{
    Result result = dispatch_parsed(console->workspace, parsed);
    result.background = false; // nothing follows it
    console_await(console, &result);
    Script script = {.console = console, .status = result.status};
    goes_on(&script);
    // Saving comes first, so that the one thing printed tells the truth.
    Error error;
    if (!save_edits(&script, &error)) {
        result_free(&result);
        return console_print_error(console, &error, NULL);
    }
    count_status(&script, console_print(console, &result, NULL));
    return parsed->tolerated && script.status != STATUS_INTERRUPTED ? STATUS_OK : script.status;
}

Status batch_run_text(Console *console, const char *text, const char *origin, bool keep_going)
{
    Script script = {console, origin, keep_going};
    run_lines(&script, text, false);
    return finish(&script);
}

// Runs each line that the block completes, and leaves the rest in `pending`.
static bool take_block(Script *script, const char *block, size_t length, Text *pending,
                       Error *error)
{
    if (memchr(block, '\0', length))
        return error_set(error, ERROR_INPUT, "the script holds NUL bytes: it must be UTF-8 text");
    for (size_t start = 0, end; start < length && goes_on(script); start = end) {
        const char *newline = memchr(block + start, '\n', length - start);
        end = newline ? (size_t)(newline - block) + 1 : length;
        text_append_bytes(pending, block + start, end - start);
        if (newline && run_lines(script, pending->data, true))
            text_clear(pending);
        if (pending->length > LONGEST_STATEMENT_KIB * 1024)
            return error_set(error, ERROR_INPUT,
                             "a command is longer than %d KiB; is a quote left open?",
                             LONGEST_STATEMENT_KIB);
    }
    return true;
}

Status batch_run_stream(Console *console, int descriptor, const char *origin, bool keep_going)
{
    Script script = {console, origin, keep_going};
    Text pending = {0};
    while (goes_on(&script)) {
        bool readable = console_sleep(console, descriptor);
        console_serve(console);
        if (!readable)
            continue;
        char block[1 << 14];
        ssize_t length = read(descriptor, block, sizeof block);
        if (length == 0) {
            run_lines(&script, text_view(&pending), false);
            break;
        }
        Error error;
        if (length < 0 ? errno != EAGAIN && !error_errno(&error, "can't read the script")
                       : !take_block(&script, block, (size_t)length, &pending, &error))
            fail_at(&script, 1, &error);
    }
    text_free(&pending);
    return finish(&script);
}
