#include "base/thread.h"

#include "base/vector.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>

typedef struct {
    void *(*function)(void *argument);
    void *argument;
    locale_t locale;
} ThreadStart;

static void *run_thread(void *argument)
{
    ThreadStart start = *(ThreadStart *)argument;
    free(argument);
    uselocale(start.locale);
    return start.function(start.argument);
}

bool thread_start(pthread_t *thread, void *(*function)(void *argument), void *argument)
{
    static const int outside[] = {SIGINT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP, SIGCONT, SIGPIPE};
    sigset_t blocked, previous;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        sigaddset(&blocked, outside[i]);
    ThreadStart *start = xmalloc(sizeof *start);
    *start = (ThreadStart){function, argument, uselocale((locale_t)0)};
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    int cause = pthread_create(thread, NULL, run_thread, start);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (cause)
        free(start);
    errno = cause;
    return cause == 0;
}
