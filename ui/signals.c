#include "ui/signals.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int ends[2] = {-1, -1};

static void relay(int number)
{
    int saved = errno;
    (void)!write(ends[1], &(unsigned char){(unsigned char)number}, 1);
    errno = saved;
}

int signals_watch(void)
{
    static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGWINCH};
    if (ends[0] < 0 && pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        abort();
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        struct sigaction old;
        sigaction(watched[i], NULL, &old);
        // Under nohup, a hang-up must stay ignored.
        if (watched[i] != SIGHUP || old.sa_handler != SIG_IGN)
            sigaction(watched[i], &(struct sigaction){.sa_handler = relay, .sa_flags = SA_RESTART},
                      NULL);
    }
    return ends[0];
}

int signals_take(void)
{
    unsigned char number;
    return read(ends[0], &number, 1) == 1 ? number : 0;
}
