#include "ui/tui/terminal/terminal.h"

#include "base/text.h"
#include "ui/signals.h"

#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

// Bracketed paste, and mouse clicks with coordinates of any size.
#define REPORTS_ON "\033[?2004h\033[?1000h\033[?1006h"
#define REPORTS_OFF "\033[?1006l\033[?1000l\033[?2004l"

// Where there is no other screen to return to, the shell goes on below ours.
#define GO_BELOW "\033[999;1H\n"

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGQUIT};

// Signal handlers can't call curses, so all that they need is made ready here.
static struct {
    SCREEN *screen;
    struct termios shell_modes, our_modes;
    char entering[256], quitting[256];
    volatile sig_atomic_t ours;
    struct sigaction previous[NSIG];
} terminal;

static void switch_terminal(bool ours)
{
    const char *sequence = ours ? terminal.entering : terminal.quitting;
    tcsetattr(STDIN_FILENO, TCSADRAIN, ours ? &terminal.our_modes : &terminal.shell_modes);
    terminal.ours = write(STDOUT_FILENO, sequence, strlen(sequence)) >= 0 && ours;
}

static void handle(int number, void (*handler)(int), struct sigaction *previous)
{
    struct sigaction action = {.sa_handler = handler,
                               .sa_flags = SA_NODEFER | SA_ONSTACK | SA_RESTART};
    sigaction(number, &action, previous);
}

// The earlier handler, which is the default or a sanitizer's, then reports on a sane terminal.
static void on_fatal_signal(int number)
{
    if (terminal.ours)
        switch_terminal(false);
    sigaction(number, &terminal.previous[number], NULL);
    raise(number);
}

static void on_stop(int number)
{
    int saved_errno = errno;
    bool ours = terminal.ours;
    if (ours)
        switch_terminal(false);
    signals_run_default(number);
    if (ours)
        switch_terminal(true);
    raise(SIGWINCH);
    errno = saved_errno;
}

// After SIGSTOP, which can't be caught, the shell has put its own modes back.
static void on_continue(int number)
{
    (void)number;
    int saved_errno = errno;
    if (terminal.ours)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &terminal.our_modes);
    raise(SIGWINCH);
    errno = saved_errno;
}

static void catch_signals(void)
{
    // A stack overflow leaves no room for a handler.
    static char spare[1 << 16];
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        handle(fatal_signals[i], on_fatal_signal, &terminal.previous[fatal_signals[i]]);
    // Whoever ignores it has no job control, and would never continue us.
    if (!signals_is_ignored(SIGTSTP))
        handle(SIGTSTP, on_stop, NULL);
    handle(SIGCONT, on_continue, NULL);
}

// Without the padding that only tputs understands.
static void append_capability(Text *text, const char *name)
{
    const char *value = tigetstr(name);
    if (value)
        text_append_bytes(text, value, strcspn(value, "$"));
}

static void prepare_sequences(void)
{
    SCOPED Text text = {0};
    append_capability(&text, "smcup");
    append_capability(&text, "civis");
    snprintf(terminal.entering, sizeof terminal.entering, "%s" REPORTS_ON, text_view(&text));
    text_clear(&text);
    append_capability(&text, "sgr0");
    append_capability(&text, "cnorm");
    if (tigetstr("rmcup"))
        append_capability(&text, "rmcup");
    else
        text_append(&text, GO_BELOW);
    snprintf(terminal.quitting, sizeof terminal.quitting, REPORTS_OFF "%s", text_view(&text));
}

bool terminal_open(Error *error)
{
    tcgetattr(STDIN_FILENO, &terminal.shell_modes);
    terminal.screen = newterm(NULL, stdout, stdin);
    if (!terminal.screen || !tigetstr("cup")) {
        const char *name = getenv("TERM");
        if (terminal.screen)
            terminal_close();
        return error_set(error, ERROR_USAGE,
                         "the explorer can't draw on a terminal of type '%s'; set TERM, or use "
                         "--shell for a plain prompt",
                         name ? name : "");
    }
    raw();
    noecho();
    typeahead(-1);
    curs_set(0);
    refresh();
    tcgetattr(STDIN_FILENO, &terminal.our_modes);
    prepare_sequences();
    catch_signals();
    fputs(REPORTS_ON, stdout);
    fflush(stdout);
    terminal.ours = true;
    terminal_repaint();
    return true;
}

void terminal_close(void)
{
    if (terminal.ours) {
        fputs(tigetstr("rmcup") ? REPORTS_OFF : REPORTS_OFF GO_BELOW, stdout);
        fflush(stdout);
    }
    terminal.ours = false;
    endwin();
    delscreen(terminal.screen);
}

void terminal_repaint(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, true);
}

void terminal_suspend(void)
{
    // The whole group, as the terminal would do it, so that a wrapping script stops too.
    kill(0, SIGTSTP);
}

void terminal_lend(bool lends)
{
    if (lends) {
        switch_terminal(false);
        return;
    }
    // The program may have left any modes behind.
    struct termios any_key = terminal.shell_modes;
    any_key.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &any_key);
    fputs("\nPress a key to return to tunescope.", stdout);
    fflush(stdout);
    struct pollfd key = {STDIN_FILENO, POLLIN, 0};
    while (!signals_interrupted() && poll(&key, 1, -1) < 0 && errno == EINTR)
        continue;
    tcflush(STDIN_FILENO, TCIFLUSH);
    puts("");
    fflush(stdout);
    switch_terminal(true);
    terminal_repaint();
}

bool terminal_edit(const char *path, bool (*meanwhile)(void *context), void *context, Error *error)
{
    // The variables may hold options, so a shell splits them.
    SCOPED char *script = xstrdup("exec ${VISUAL:-${EDITOR:-vi}} \"$1\""), *file = xstrdup(path);
    char shell[] = "sh", option[] = "-c";
    char *arguments[] = {shell, option, script, shell, file, NULL};
    // Ctrl-C belongs to the editor meanwhile.
    struct sigaction interrupt;
    pid_t editor;
    int status = 0;
    switch_terminal(false);
    int failure = posix_spawnp(&editor, shell, NULL, NULL, arguments, environ);
    handle(SIGINT, SIG_IGN, &interrupt);
    for (pid_t ended = 0; !failure && (ended == 0 || (ended < 0 && errno == EINTR));)
        ended = waitpid(editor, &status, meanwhile(context) ? WNOHANG : 0);
    sigaction(SIGINT, &interrupt, NULL);
    switch_terminal(true);
    terminal_repaint();
    return (!failure && status == 0) ||
           error_set(error, ERROR_IO, "the editor failed on %s; check $VISUAL and $EDITOR", path);
}
