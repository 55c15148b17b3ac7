// The readline prompt without the full screen.
#include "ui/front_ends.h"

#include "context/cache/recovery.h"
#include "ui/line_editor.h"
#include "ui/signals.h"
#include "ui/typed_line.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include <readline/history.h>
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

// Ctrl-C is for the prompt or the command; the other signals, and lost output, end the shell.
static bool must_leave(const Console *console)
{
    return (console->interruption && console->interruption != SIGINT) ||
           console->output != OUTPUT_OPEN;
}

static void abandon_line(Console *console)
{
    console->interruption = 0;
    rl_free_line_state();
    rl_callback_sigcleanup();
    using_history();
    rl_crlf();
    rl_replace_line("", true);
    rl_on_new_line();
    rl_redisplay();
}

// The shell that we return to, and later we, must each find the terminal in their own modes.
static void suspend_for_signal(int number)
{
    rl_cleanup_after_signal();
    signals_run_default(number);
    rl_reset_after_signal();
    rl_reset_screen_size();
    rl_forced_update_display();
}

// Returns whether there was any.
static bool take_signals(Console *console)
{
    bool any = false;
    for (int number; (number = signals_take()); any = true) {
        if (number == SIGWINCH)
            rl_resize_terminal();
        else if (number == SIGTSTP || number == SIGQUIT)
            suspend_for_signal(number);
        else if (console_note_signal(console, number) && !must_leave(console))
            abandon_line(console);
    }
    return any;
}

// Background jobs print above the line being typed.
static void clear_line(void)
{
    rl_clear_visible_line();
    fflush(rl_outstream);
}

static void serve_behind_prompt(Console *console)
{
    console->clear_prompt = clear_line;
    console_serve(console);
    if (!console->clear_prompt)
        rl_forced_update_display();
    console->clear_prompt = NULL;
}

// NULL at the end of input, or after a signal that ends the shell. The caller frees it.
static char *read_line(Console *console, const char *prompt)
{
    typed.done = false;
    typed.line = NULL;
    signals_watch_keys(true);
    rl_callback_handler_install(prompt, accept_line);
    rl_reset_screen_size(); // it may have changed while a command ran
    while (!typed.done && !must_leave(console)) {
        bool readable = console_sleep(console, STDIN_FILENO);
        serve_behind_prompt(console);
        if (!take_signals(console) && readable)
            rl_callback_read_char();
    }
    rl_callback_handler_remove();
    signals_watch_keys(false);
    return typed.line;
}

// The first letter of the answer, in lower case; EOF when there is nobody to give one.
static int ask(Console *console, const char *question)
{
    SCOPED char *answer = read_line(console, question);
    return answer ? tolower((unsigned char)*text_trim(answer)) : EOF;
}

// In a pipe, the answer would take the next command's line.
static bool may_run(Console *console, const Strings *words)
{
    return !isatty(STDIN_FILENO) || !dispatch_would_drop_layers(console->workspace, words) ||
           ask(console, "This replaces layers that `layer save` hasn't saved. Go on? [y/N] ") ==
               'y';
}

static void run_line(Console *console, const char *line)
{
    Statements statements = {0};
    bool goes_on = typed_line_split(line, &statements);
    if (!goes_on)
        console_remark(console, "tunescope: " OPEN_QUOTE_MESSAGE);
    for (size_t i = 0; i < statements.count && goes_on && !console->workspace->quitting; i++) {
        if (!may_run(console, &statements.items[i].words))
            break;
        Result result = console_run(console, &statements.items[i], NULL);
        console_take_signals(console);
        goes_on = (result.status == STATUS_OK || result.manner.tolerated) &&
                  !console->interruption && !must_leave(console);
    }
    statements_free(&statements);
    if (console->interruption == SIGINT)
        console->interruption = 0;
}

static void keep_unsaved(Console *console)
{
    SCOPED char *report = recovery_keep(console->workspace->context);
    if (report)
        console_remark(console, "tunescope: %s", report);
}

static void offer_recovery(Console *console)
{
    for (RecoveryKind kind = RECOVERY_CACHE; kind <= RECOVERY_SESSION; kind++) {
        SCOPED char *offer = recovery_offer(console->workspace->context, kind);
        if (offer)
            console_remark(console, "%s", offer);
    }
}

// Whether to leave: 'y', 'n', or EOF as from `ask`.
static int ask_about_cache(Console *console)
{
    if (!open_caches_unsaved(console->workspace->context))
        return 'y';
    int letter = ask(console, "The cache has unsaved edits. Save them? [y]es, [n]o, [c]ancel: ");
    if (letter == 'y')
        run_line(console, "cache save");
    return letter == EOF                                                        ? EOF
           : letter == 'n' || !open_caches_unsaved(console->workspace->context) ? 'y'
                                                                                : 'n';
}

static bool may_quit(Console *console)
{
    static const char *const questions[UNSAVED_COUNT] = {
        [UNSAVED_MERGE] = "The merge has picks that `merge save` hasn't saved. Quit anyway? [y/N] ",
        [UNSAVED_LAYERS] =
            "The layers have changes that `layer save` hasn't saved. Quit anyway? [y/N] ",
    };
    console->workspace->quitting = false;
    int letter = ask_about_cache(console);
    for (Unsaved kind = 0; kind < UNSAVED_COUNT && letter == 'y'; kind++)
        if (questions[kind] && isatty(STDIN_FILENO) &&
            context_has_unsaved(console->workspace->context, kind))
            letter = ask(console, questions[kind]);
    if (letter == EOF)
        keep_unsaved(console);
    return letter == 'y' || letter == EOF;
}

Status shell_run(Console *console)
{
    Workspace *workspace = console->workspace;
    console->outlives_sigint = true;
    console->pages = isatty(STDIN_FILENO) && !text_equal(getenv("TERM"), "dumb");
    line_editor_start(workspace);
    // Standard output stays clean for a program that reads it.
    rl_outstream = isatty(STDOUT_FILENO) ? stdout : stderr;
    console_remark(console, "tunescope " TUNESCOPE_VERSION
                            ". Try 'help'; Tab completes, and Ctrl-D leaves.");
    offer_recovery(console);

    for (bool leaving = false; !leaving;) {
        workspace->quitting = false;
        SCOPED char *line = read_line(console, "tunescope> ");
        if (line) {
            line_editor_remember(line);
            run_line(console, line);
        }
        leaving = must_leave(console);
        if (leaving)
            keep_unsaved(console);
        else
            leaving = (!line || workspace->quitting) && may_quit(console);
    }
    dispatch_cancel_all(workspace);
    console_drain(console);
    return must_leave(console) ? STATUS_INTERRUPTED : STATUS_OK;
}
