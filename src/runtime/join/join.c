// Decides which joined launches are kept, by running the whole inference with and without each.
#include "runtime/join/join.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/statistics.h"
#include "runtime/executor_state.h"

#include <math.h>

enum { LEAST_SAMPLES = 3, MOST_SAMPLES = 15 };

// For each timing, so that a model with long inferences doesn't take many times as long to load.
#define SAMPLING_SECONDS 0.1

// Where queueing takes less of an inference than this, the host is well ahead of the device.
#define LEAST_HOST_SHARE 0.4

typedef struct {
    double queued_us, ended_us;
} InferenceTime;

static bool infer(Executor *executor, InferenceTime *time, Error *error)
{
    double start = clock_now();
    bool ok =
        executor_enqueue(executor, &(QueuePlace){executor->runtime->queue}, NULL, NULL, error);
    time->queued_us = (clock_now() - start) * 1e6;
    ok = ok && runtime_finish(executor->runtime, NULL, error);
    time->ended_us = (clock_now() - start) * 1e6;
    return ok;
}

static bool needs_sample(size_t count, double began)
{
    return count < LEAST_SAMPLES ||
           (count < MOST_SAMPLES && clock_now() - began < SAMPLING_SECONDS);
}

// Of all that an inference writes, which is cleared first so that a missing store shows.
static bool hash_inference(Executor *executor, uint64_t *hash, Error *error)
{
    vector_each (buffer, &executor->buffers)
        if (buffer->computed && !buffer->given &&
            !opencl_check(runtime_fill(executor->runtime, buffer->memory, 0, buffer->bytes, 0),
                          error, "can't clear a buffer"))
            return false;
    bool ok = infer(executor, &(InferenceTime){0}, error);
    *hash = HASH_START;
    vector_each (buffer, &executor->buffers) {
        if (!ok || !buffer->computed)
            continue;
        SCOPED char *content = xmalloc(buffer->bytes);
        ok = executor_read(executor, (int)(buffer - executor->buffers.items), 0, buffer->bytes,
                           content, error);
        *hash = ok ? hash_block(*hash, content, buffer->bytes) : 0;
    }
    return ok;
}

static void drop(ExecutorLaunch *launch, const char *reason)
{
    for (size_t i = 0; i < launch->joined->stages; i++)
        launch[i].why_alone = xstrdup(reason);
    joined_launch_free(launch->joined);
    launch->joined = NULL;
}

// The driver may have built one that it has no room to launch.
static void drop_refused(Executor *executor)
{
    Runtime *runtime = executor->runtime;
    Error error;
    vector_each (launch, &executor->launches)
        if (launch->joined && !launch_enqueue(runtime, &launch->joined->built,
                                              &(QueuePlace){runtime->queue}, NULL, &error))
            drop(launch, error.message);
}

// Each is added to those that have passed, so that a difference is its own.
static bool drop_different(Executor *executor, Error *error)
{
    uint64_t hash, expected = executor->apart_hash;
    bool ok = hash_inference(executor, &hash, error);
    if (!ok || hash == expected)
        return ok;
    size_t count = executor->launches.count;
    SCOPED JoinedLaunch **untested = xcalloc(count, sizeof(JoinedLaunch *));
    for (size_t i = 0; i < count; i++) {
        untested[i] = executor->launches.items[i].joined;
        executor->launches.items[i].joined = NULL;
    }
    for (size_t i = 0; i < count; i++) {
        executor->launches.items[i].joined = untested[i];
        if (ok && untested[i] && (ok = hash_inference(executor, &hash, error)) && hash != expected)
            drop(&executor->launches.items[i], "joined, it gave other bytes");
    }
    return ok;
}

// The two take turns, so that the host's load weighs on both.
static bool is_faster_joined(Executor *executor, ExecutorLaunch *launch, bool *faster, Error *error)
{
    JoinedLaunch *joined = launch->joined;
    double times[2][MOST_SAMPLES], began = clock_now();
    size_t count = 0;
    bool ok = true;
    for (; ok && needs_sample(count, began); count++)
        for (int side = 0; ok && side < 2; side++) {
            InferenceTime time;
            launch->joined = side ? joined : NULL;
            ok = infer(executor, &time, error);
            times[side][count] = time.ended_us;
        }
    launch->joined = joined;
    *faster = ok && statistics_median(times[1], count) < statistics_median(times[0], count);
    return ok;
}

static const char NO_FASTER[] = "joined, it was no faster";

static bool drop_slower(Executor *executor, Error *error)
{
    vector_each (launch, &executor->launches) {
        bool faster = true;
        if (launch->joined && !is_faster_joined(executor, launch, &faster, error))
            return false;
        if (!faster)
            drop(launch, NO_FASTER);
    }
    return true;
}

// Other work on the device only lengthens an inference, so the quickest tells the host's share.
static bool time_apart(Executor *executor, Error *error)
{
    double ended[MOST_SAMPLES], began = clock_now();
    InferenceTime time, quickest = {0, INFINITY};
    size_t count = 0;
    for (; needs_sample(count, began); count++) {
        if (!infer(executor, &time, error))
            return false;
        ended[count] = time.ended_us;
        quickest = time.ended_us < quickest.ended_us ? time : quickest;
    }
    executor->apart_us = statistics_median(ended, count);
    if (quickest.queued_us >= LEAST_HOST_SHARE * quickest.ended_us)
        return hash_inference(executor, &executor->apart_hash, error);
    vector_each (launch, &executor->launches)
        launch->why_alone = xstrdup("the host queues the launches faster than they run");
    return true;
}

static bool has_joined(const Executor *executor)
{
    vector_each (launch, &executor->launches)
        if (launch->joined)
            return true;
    return false;
}

// The host may have been slow just while the two took turns. So one inference must also beat the
// usual time from before, which a busy moment can't bring about.
static bool drop_all_unless_faster(Executor *executor, Error *error)
{
    InferenceTime time;
    double began = clock_now();
    for (size_t count = 0; has_joined(executor) && needs_sample(count, began); count++) {
        if (!infer(executor, &time, error))
            return false;
        if (time.ended_us < executor->apart_us)
            return true;
    }
    vector_each (launch, &executor->launches)
        if (launch->joined)
            drop(launch, NO_FASTER);
    return true;
}

bool executor_join(Executor *executor, JoinStep step, Error *error)
{
    if (executor->launches.count < 2)
        return true;
    if (step == JOIN_TIME_APART)
        return time_apart(executor, error);
    if (step == JOIN_BUILD) {
        join_runs(executor);
        return true;
    }
    drop_refused(executor);
    return !has_joined(executor) ||
           (drop_different(executor, error) && drop_slower(executor, error) &&
            drop_all_unless_faster(executor, error));
}

JoinReport executor_join_report(const Executor *executor)
{
    JoinReport report = {.apart_us = executor->apart_us};
    const ExecutorLaunch *launches = executor->launches.items;
    for (size_t i = 0, number = 0; i < executor->launches.count; number++)
        for (size_t end = i + executor_launch_span(&launches[i]); i < end; i++)
            vector_push(
                &report.places,
                (JoinedPlace){launches[i].layer, number,
                              launches[i].why_alone ? xstrdup(launches[i].why_alone) : NULL});
    return report;
}

void join_report_free(JoinReport *report)
{
    vector_each (place, &report->places)
        free(place->reason);
    vector_free(&report->places);
}
