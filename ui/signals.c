#include "ui/signals.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { STUCK_SECONDS = 2 };

static int ends[2] = {-1, -1};
static atomic_long interrupted_at; // in seconds, while a SIGINT waits to be taken; else 0
static atomic_int waiting;         // the latest signal that interrupts, until it is taken
static _Atomic SignalExit exit_when;
static const char *_Atomic exit_output;

void signals_run_default(int number)
{
    struct sigaction previous;
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &previous);
    raise(number);
    sigaction(number, &previous, NULL);
}

// While the main thread is stuck, as on a lock or a silent pipe, Ctrl-C again is the way out.
static void note_interrupt(void)
{
    long now = (long)clock_now() + 1;
    if (!interrupted_at)
        interrupted_at = now;
    else if (now - interrupted_at >= STUCK_SECONDS)
        signals_run_default(SIGINT);
}

static void give_up(int number)
{
    (void)number;
    static const char remark[] = "tunescope: interrupted\n";
    if (!waiting || exit_when == EXIT_NEVER ||
        (exit_when == EXIT_UNLESS_SIGINT && waiting == SIGINT))
        return;
    const char *last_output = exit_output;
    // A full pipe must not hold up the end.
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) > 0)
        (void)!write(STDERR_FILENO, remark, sizeof remark - 1);
    if (last_output && poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, 0) > 0)
        (void)!write(STDOUT_FILENO, last_output, strlen(last_output));
    _exit(128 + SIGINT);
}

static void relay(int number)
{
    int saved = errno;
    if (number == SIGINT)
        note_interrupt();
    if (number == SIGINT || number == SIGTERM || number == SIGHUP) {
        waiting = number;
        if (exit_when != EXIT_NEVER)
            alarm(1);
    }
    (void)!write(ends[1], &(unsigned char){(unsigned char)number}, 1);
    errno = saved;
}

// Unlike SIG_IGN, it isn't inherited by the programs that we start.
static void disregard(int number)
{
    (void)number;
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_NODEFER};
    sigaction(number, &action, NULL);
}

bool signals_is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int signals_watch(void)
{
    if (ends[0] < 0 && pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        abort();
    handle(SIGINT, relay);
    handle(SIGTERM, relay);
    handle(SIGWINCH, relay);
    // Under nohup, a hang-up must stay ignored.
    if (!signals_is_ignored(SIGHUP))
        handle(SIGHUP, relay);
    handle(SIGALRM, give_up);
    handle(SIGPIPE, disregard);
    handle(SIGXFSZ, disregard);
    return ends[0];
}

void signals_watch_keys(bool watches)
{
    static const int numbers[] = {SIGTSTP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!signals_is_ignored(numbers[i]))
            handle(numbers[i], watches ? relay : SIG_DFL);
}

bool signals_interrupted(void)
{
    return waiting;
}

void signals_allow_exit(SignalExit when, const char *last_output)
{
    exit_output = last_output;
    exit_when = when;
    if (waiting && when != EXIT_NEVER)
        alarm(1);
}

int signals_take(void)
{
    unsigned char number;
    interrupted_at = 0;
    waiting = 0;
    return read(ends[0], &number, 1) == 1 ? number : 0;
}
