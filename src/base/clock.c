#include "base/clock.h"

#include "base/thread.h"

#include <math.h>
#include <stdatomic.h>
#include <time.h>

// Nothing tells a program how long it was stopped, so a thread keeps moving a limit ahead of the
// clock. While the program is stopped, the clock reaches the limit and stays there.
#define LEAD_SECONDS 0.5
enum { TICK_NANOSECONDS = 100 * 1000 * 1000, NANOSECONDS = 1000 * 1000 * 1000 };

// Readers take no lock, since one is a signal handler.
static _Atomic double limit = INFINITY, stopped;

static pthread_mutex_t membership = PTHREAD_MUTEX_INITIALIZER; // guards the next three
static int watchers;
static bool ticking;
static pthread_t ticker;

static pthread_mutex_t tick_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t dismissal = PTHREAD_COND_INITIALIZER;
static bool dismissed;

static double system_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_now(void)
{
    // In this order, a new limit never goes with an old total.
    double most = limit;
    double left_out = stopped;
    return fmin(system_seconds() - left_out, most);
}

double clock_stopped_seconds(void)
{
    return fmax(system_seconds() - limit, stopped);
}

static void move_limit(double lead)
{
    stopped = clock_stopped_seconds();
    limit = clock_now() + lead;
}

static void *tick(void *unused)
{
    pthread_mutex_lock(&tick_mutex);
    while (!dismissed) {
        move_limit(LEAD_SECONDS);
        struct timespec next;
        clock_gettime(CLOCK_MONOTONIC, &next);
        next.tv_sec += (next.tv_nsec + TICK_NANOSECONDS) / NANOSECONDS;
        next.tv_nsec = (next.tv_nsec + TICK_NANOSECONDS) % NANOSECONDS;
        pthread_cond_clockwait(&dismissal, &tick_mutex, CLOCK_MONOTONIC, &next);
    }
    move_limit(INFINITY);
    dismissed = false;
    pthread_mutex_unlock(&tick_mutex);
    return unused;
}

void clock_watch_begin(void)
{
    pthread_mutex_lock(&membership);
    watchers++;
    ticking = ticking || thread_start(&ticker, tick, NULL);
    pthread_mutex_unlock(&membership);
}

void clock_watch_end(void)
{
    pthread_mutex_lock(&membership);
    if (--watchers == 0 && ticking) {
        pthread_mutex_lock(&tick_mutex);
        dismissed = true;
        pthread_cond_signal(&dismissal);
        pthread_mutex_unlock(&tick_mutex);
        pthread_join(ticker, NULL);
        ticking = false;
    }
    pthread_mutex_unlock(&membership);
}
