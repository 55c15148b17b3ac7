#include "ui/shell.h"

#include "command/cache/open.h"
#include "command/words.h"
#include "ui/line_editor.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include <readline/readline.h>

// readline's callback takes no context.
static struct {
    bool done;
    char *line; // NULL at the end of input
} typed;

static void accept_line(char *line)
{
    typed.done = true;
    typed.line = line;
    rl_callback_handler_remove();
}

// Ctrl-C is for the prompt or the command; the other signals end the shell.
static bool must_leave(const Console *console)
{
    return console->interruption && console->interruption != SIGINT;
}

static void abandon_line(Console *console)
{
    console->interruption = 0;
    rl_callback_sigcleanup();
    rl_free_line_state();
    rl_crlf();
    rl_replace_line("", true);
    rl_on_new_line();
    rl_redisplay();
}

// Background jobs print above the line being typed.
static void serve_behind_prompt(Console *console)
{
    rl_clear_visible_line();
    fflush(rl_outstream);
    console_serve(console);
    rl_forced_update_display();
}

// NULL at the end of input, or after a signal that ends the shell. The caller frees it.
static char *read_line(Console *console, const char *prompt)
{
    typed.done = false;
    typed.line = NULL;
    rl_callback_handler_install(prompt, accept_line);
    while (!typed.done && !must_leave(console)) {
        bool readable = console_sleep(console, STDIN_FILENO);
        if (console_take_signals(console)) {
            if (!must_leave(console))
                abandon_line(console);
        } else if (readable) {
            rl_callback_read_char();
        } else if (console->workspace->jobs.count) {
            serve_behind_prompt(console);
        } else {
            rl_resize_terminal();
        }
    }
    rl_callback_handler_remove();
    return typed.line;
}

static void run_line(Console *console, const char *line)
{
    Statements statements = {0};
    bool goes_on = words_split(line, &statements) == SPLIT_OK;
    if (!goes_on)
        console_remark(console, "tunescope: a quote is never closed");
    for (size_t i = 0; i < statements.count && goes_on && !console->workspace->quitting; i++) {
        Result result = dispatch_words(console->workspace, &statements.items[i].words);
        console_await(console, &result);
        goes_on = (console_print(console, &result, NULL) == STATUS_OK || result.tolerated) &&
                  !console->interruption;
    }
    statements_free(&statements);
    if (console->interruption == SIGINT)
        console->interruption = 0;
}

// Edits that nobody is there to decide about go to a recovery file.
static bool keep_for_recovery(Console *console)
{
    Error error;
    if (!open_caches_unsaved(console->workspace))
        return true;
    if (open_caches_write_recovery(console->workspace, &error))
        console_remark(console, "The unsaved edits are kept; 'cache recover' brings them back.");
    else
        console_print_error(console, &error, NULL);
    return true;
}

static bool may_quit(Console *console)
{
    if (!open_caches_unsaved(console->workspace))
        return true;
    char *answer =
        read_line(console, "The cache has unsaved edits. Save them? [y]es, [n]o, [c]ancel: ");
    if (!answer)
        return keep_for_recovery(console);
    int letter = tolower((unsigned char)*text_trim(answer));
    free(answer);
    console->workspace->quitting = false;
    if (letter == 'y')
        run_line(console, "cache save");
    return letter == 'n' || !open_caches_unsaved(console->workspace);
}

Status shell_run(Console *console)
{
    Workspace *workspace = console->workspace;
    line_editor_start(workspace);
    rl_catch_signals = rl_catch_sigwinch = false;
    // Standard output stays clean for a program that reads it.
    rl_outstream = isatty(STDOUT_FILENO) ? stdout : stderr;
    console_remark(console, "tunescope " TUNESCOPE_VERSION
                            ". Try 'help'; Tab completes, and Ctrl-D leaves.");
    char *offer = open_caches_recovery_offer();
    if (offer)
        console_remark(console, "%s", offer);
    free(offer);

    for (bool leaving = false; !leaving;) {
        workspace->quitting = false;
        char *line = read_line(console, "tunescope> ");
        if (line) {
            line_editor_remember(line);
            run_line(console, line);
        }
        leaving = must_leave(console) ? keep_for_recovery(console)
                                      : (!line || workspace->quitting) && may_quit(console);
        free(line);
    }
    dispatch_cancel_all(workspace);
    console_drain(console);
    return must_leave(console) ? STATUS_INTERRUPTED : STATUS_OK;
}
