// Batch mode: one command, or a script.
#include "ui/front_ends.h"

#include "base/file.h"
#include "base/lookalike.h"
#include "context/cache/caches.h"
#include "ui/typed_line.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_STATEMENT_MIB = 1 };

typedef struct {
    Console *console;
    const char *origin;
    bool keep_going;
    Splitter splitter;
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
    // Neither `try` nor --keep-going makes up for lost output.
    if (console->output == OUTPUT_FAILED) {
        count_status(script, STATUS_ERROR);
        script->stopped = true;
    }
    return !script->stopped && !console->workspace->quitting;
}

static void fail_at(Script *script, size_t line, const Error *error)
{
    SCOPED char *place = xasprintf("%s:%zu", script->origin, line);
    count_status(script, console_print_error(script->console, error, place));
    script->stopped = true;
}

static bool check_size(Script *script, const Statement *statement)
{
    if (statement->size <= LONGEST_STATEMENT_MIB * MEBIBYTE)
        return true;
    Error error;
    error_set(&error, ERROR_INPUT, "a command is longer than %d MiB; is a quote left open?",
              LONGEST_STATEMENT_MIB);
    fail_at(script, statement->line, &error);
    return false;
}

static void run_statement(Script *script, const Statement *statement)
{
    Console *console = script->console;
    // A closed pipe interrupts the script only if it has more to do, as with `| head` it often
    // hasn't.
    if (console->output == OUTPUT_CLOSED) {
        console->interruption = SIGPIPE;
        return;
    }
    SCOPED char *place = xasprintf("%s:%zu", script->origin, statement->line);
    Result result = console_run(console, statement, place);
    Status status = result.status;
    if (!result.manner.tolerated || status == STATUS_INTERRUPTED)
        count_status(script, status);
    if (status == STATUS_NO && script->stopped)
        console_remark(console,
                       "tunescope: %s: the answer to '%s' is no, so the script stops at line %zu",
                       place, result.command ? result.command->name : "|", statement->line);
}

// Runs the first `count`.
static void run_statements(Script *script, const Statements *statements, size_t count)
{
    for (size_t i = 0; i < count && goes_on(script); i++)
        if (check_size(script, &statements->items[i]))
            run_statement(script, &statements->items[i]);
}

static void take_bytes(Script *script, const char *bytes, size_t length)
{
    SCOPED_WITH(statements_free) Statements statements = {0};
    splitter_feed(&script->splitter, bytes, length, &statements);
    run_statements(script, &statements, statements.count);
    if (goes_on(script))
        check_size(script, &script->splitter.statement);
}

static void take_end(Script *script)
{
    SCOPED_WITH(statements_free) Statements last = {0};
    if (splitter_end(&script->splitter, &last)) {
        run_statements(script, &last, last.count);
    } else if (goes_on(script)) {
        Error error;
        error_set(&error, ERROR_USAGE, OPEN_QUOTE_MESSAGE);
        fail_at(script, last.items[0].line, &error);
    }
}

// Edits are written after status 0 or 1, and never after an error or an interrupt. Those that a
// script loses through no fault of its own, and not by Ctrl-C, are kept for recovery.
static bool save_edits(Script *script, Error *error)
{
    Console *console = script->console;
    if (script->status <= STATUS_NO)
        return open_caches_save(console->workspace->context, error);
    if (!open_caches_unsaved(console->workspace->context))
        return true;
    bool keeps = console->output == OUTPUT_FAILED ||
                 open_caches_save_failed(console->workspace->context) ||
                 (console->interruption && console->interruption != SIGINT);
    if (keeps && !open_caches_write_recovery(console->workspace->context, error))
        return error_prefix(error, "the edits to the cache are lost");
    console_remark(console, "tunescope: the edits to the cache were not saved%s",
                   keeps ? "; 'cache recover' brings them back" : "");
    return true;
}

static Status finish(Script *script)
{
    Console *console = script->console;
    splitter_free(&script->splitter);
    if (script->stopped)
        dispatch_cancel_all(console->workspace);
    console_drain(console);
    goes_on(script);
    Error error;
    return save_edits(script, &error) ? script->status : console_print_error(console, &error, NULL);
}

Status batch_run_command(Console *console, const Parsed *parsed)
{
    console_begin(console);
    Result result = dispatch_parsed(console->workspace, parsed);
    result.manner.background = false; // nothing follows it
    console_await(console, &result);
    Script script = {.console = console, .status = result.status};
    goes_on(&script);
    // Saving comes first, so that the one thing printed tells the truth.
    Error error;
    if (!save_edits(&script, &error)) {
        result_free(&result);
        return console_print_error(console, &error, NULL);
    }
    if (console_print(console, &result, NULL) == STATUS_OK && console->output == OUTPUT_CLOSED)
        return STATUS_OK;
    return parsed->manner.tolerated && script.status != STATUS_INTERRUPTED ? STATUS_OK
                                                                           : script.status;
}

Status batch_run_text(Console *console, const char *text, const char *origin, bool keep_going)
{
    Script script = {console, origin, keep_going};
    Statements message = {0};
    if (typed_line_is_message(text) && typed_line_split(text, &message))
        run_statements(&script, &message, message.count);
    else
        take_bytes(&script, text, strlen(text));
    statements_free(&message);
    take_end(&script);
    return finish(&script);
}

static void read_block(Script *script, int descriptor, bool *ended)
{
    char block[1 << 14];
    ssize_t length = read(descriptor, block, sizeof block);
    Error error;
    if (length < 0 && errno == EAGAIN)
        return;
    *ended = length == 0;
    if (length >= 0 && !memchr(block, '\0', (size_t)length)) {
        take_bytes(script, block, (size_t)length);
        return;
    }
    if (length < 0)
        error_errno(&error, "can't read the script");
    else
        error_set(&error, ERROR_INPUT, "the script holds %s",
                  lookalike_find(block, (size_t)length));
    fail_at(script, script->splitter.line_breaks + 1, &error);
}

Status batch_run_stream(Console *console, int descriptor, const char *origin, bool keep_going)
{
    Script script = {console, origin, keep_going};
    for (bool ended = false; !ended && goes_on(&script);) {
        bool readable = console_sleep(console, descriptor);
        console_serve(console);
        if (readable)
            read_block(&script, descriptor, &ended);
    }
    take_end(&script);
    return finish(&script);
}
