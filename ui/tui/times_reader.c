// Reads the journals and the timings on a thread whenever they have changed, so that no key waits
// for them.
#include "ui/tui/explorer.h"

#include "base/clock.h"

#include <math.h>
#include <poll.h>

// While the device is being timed, reading takes at most this share of one core, once a second.
#define BUSY_SHARE 0.05
#define BUSY_SECONDS 1.0

static void read_times(Task *task, void *reading)
{
    times_reading_make(reading, task);
}

bool explorer_device_is_busy(const Explorer *explorer)
{
    vector_each (job, &explorer->workspace->jobs)
        if ((*job)->type.uses_device)
            return true;
    return false;
}

static void start_if_due(Explorer *explorer)
{
    TimesReader *reader = &explorer->reader;
    Context *context = explorer->workspace->context;
    bool is_due = reader->device != context->device ||
                  (explorer_device_is_busy(explorer) ? clock_now() >= reader->due
                                                     : reader->revision != context->revision);
    if (reader->task || !is_due || explorer->exiting)
        return;
    *reader = (TimesReader){context_begin_reading(context), .device = context->device,
                            .revision = context->revision, .started = clock_now()};
    reader->due = reader->started + BUSY_SECONDS;
    if (reader->reading)
        reader->task = task_start(read_times, reader->reading);
}

bool times_reader_serve(Explorer *explorer)
{
    TimesReader *reader = &explorer->reader;
    bool ended = reader->task && task_serve(reader->task, &(Strings){0});
    if (ended) {
        task_free(reader->task);
        reader->task = NULL;
        context_keep_reading(explorer->workspace->context, reader->reading);
        reader->due =
            fmax(reader->due, reader->started + (clock_now() - reader->started) / BUSY_SHARE);
    }
    start_if_due(explorer);
    return ended;
}

bool times_reader_is_behind(Explorer *explorer)
{
    start_if_due(explorer);
    return explorer->reader.task && !explorer_device_is_busy(explorer);
}

void times_reader_stop(TimesReader *reader)
{
    if (!reader->task)
        return;
    task_cancel(reader->task);
    while (!task_serve(reader->task, &(Strings){0}))
        poll(&(struct pollfd){task_descriptor(reader->task), POLLIN, 0}, 1, -1);
    task_free(reader->task);
    times_reading_release(reader->reading);
}
