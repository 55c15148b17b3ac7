// Running commands on the standard streams: what batch mode and the shell share.
#pragma once

#include "base/shell_words.h"
#include "command/dispatch.h"
#include "command/workspace.h"
#include "ui/progress_bar.h"

typedef enum {
    OUTPUT_OPEN,
    OUTPUT_CLOSED, // by its reader, which is no error
    OUTPUT_FAILED,
} OutputState;

typedef struct {
    Workspace *workspace;
    bool json;
    bool outlives_sigint; // as the shell does
    bool pages;           // a long result of a statement goes through the pager
    int signal_descriptor;
    int interruption;         // the signal that last interrupted it, or 0
    Status background_status; // the worst of the background jobs that have ended
    OutputState output;
    ProgressBar bar;
    void (*clear_prompt)(void); // called, and forgotten, before anything is printed
} Console;

Console console_new(Workspace *workspace);

// Call it before a command starts, which may hold the main thread, as on a silent pipe. Until
// console_await, a signal then ends the program, unless that would lose work.
void console_begin(const Console *console);
// Waits for the result's job, if it has one that isn't in the background, showing its progress.
// A signal cancels it.
void console_await(Console *console, Result *result);
// Prints and frees a result, and returns its status. `place` ("script.ts:3") may be NULL.
Status console_print(Console *console, Result *result, const char *place);
Status console_print_error(Console *console, const Error *error, const char *place);
// A line on standard error.
void console_remark(Console *console, const char *format, ...) PRINTF_LIKE(2, 3);

// Sleeps until `descriptor`, which may be -1, is readable, or a job or a signal needs attention.
// Returns whether it is readable.
bool console_sleep(Console *console, int descriptor);
// A signal that interrupts sets `interruption`. Returns whether it does.
bool console_note_signal(Console *console, int number);
// The same for all that wait.
bool console_take_signals(Console *console);
// Serves the background jobs, printing what they have to say.
void console_serve(Console *console);
// Prints and frees the result of one that has ended.
void console_print_background(Console *console, Result *result);
// Waits for all of them.
void console_drain(Console *console);

// console_statement.c

// Runs the statement, and prints its result or sends it where the statement says. What it returns
// has no data any more.
Result console_run(Console *console, const Statement *statement, const char *place);
