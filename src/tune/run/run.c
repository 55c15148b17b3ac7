#include "tune/run/run.h"

#include "base/clock.h"

#include <math.h>
#include <sys/eventfd.h>

double run_seconds(const TuneRun *run)
{
    double now = run->paused_since > 0 ? run->paused_since : clock_now();
    return now - run->request->started - run->paused_seconds;
}

double run_seconds_left(const TuneRun *run)
{
    if (run->budget_seconds == 0)
        return INFINITY;
    return fmax(run->budget_seconds - run->closing_seconds - run_seconds(run), 0);
}

void run_fail(TuneRun *run, const Error *error)
{
    if (!run->failed)
        run->error = *error;
    run->failed = run->stopping = true;
    run_signal(run);
}

void run_signal(TuneRun *run)
{
    pthread_cond_broadcast(&run->changed);
    eventfd_write(run->wake_descriptor, 1);
}
