#include "worker/serve/trial_timing.h"

#include "base/clock.h"

#include <math.h>
#include <unistd.h>

#define BATCH_US 1000.0
#define SLOW_US 20000.0 // cold caches and idle clocks are nothing to a launch this long
// A first launch may be slow by a factor, but only by so much.
#define COLD_FACTOR 4.0
#define MOST_COLD_US 5000.0
#define EVENT_US 20.0

enum { MOST_QUEUED = 100, MOST_ATTEMPTS = 4, PAUSE_US = 2000 };

typedef struct {
    WorkerState *state;
    const BuiltPlan *steps;
    size_t launches; // in one run of the steps
    Error *error;
    const BoundMemory *restored;
} Stopwatch;

// On a CPU, queueing is quicker than launching, and a spin kernel would take a core from the host.
static bool uses_spin_kernel(const WorkerState *state)
{
    return state->device->type != DEVICE_CPU && !state->clock.broken &&
           !device_is_simulated(state->device);
}

bool timing_get_ready(WorkerState *state, Error *error)
{
    return !uses_spin_kernel(state) || spin_kernel_get_ready(state, error);
}

// NAN when the driver has none. A double would round a clock that counts from 1970, so times count
// from the first that this process reads.
static double moment_us(cl_event event, cl_profiling_info moment)
{
    static cl_ulong origin;
    cl_ulong time = 0;
    if (cl.GetEventProfilingInfo(event, moment, sizeof time, &time, NULL) != CL_SUCCESS || !time)
        return NAN;
    origin = origin ? origin : time;
    return (double)(int64_t)(time - origin) / 1e3;
}

// To the nanosecond, which the subtraction blurs.
static double span_us(double from_us, double to_us)
{
    return round((to_us - from_us) * 1e3) / 1e3;
}

// Call it as soon as the batch has ended.
static ClockReading read_clocks(const Stopwatch *watch, int batch, double host_start,
                                cl_event first, cl_event last)
{
    ClockReading reading = {host_start * 1e6, clock_now() * 1e6,
                            .launches = (double)batch * (double)watch->launches};
    reading.device_start = moment_us(first, CL_PROFILING_COMMAND_START);
    reading.device_end = moment_us(last, CL_PROFILING_COMMAND_END);
    return reading;
}

static bool enqueue_batch(const Stopwatch *watch, int batch, cl_event *first, cl_event *last)
{
    for (int i = 0; i < batch; i++)
        if (!built_plan_enqueue(&watch->state->runtime, watch->steps, i == 0 ? first : NULL,
                                i == batch - 1 ? last : NULL, watch->error))
            return false;
    return opencl_check(cl.Flush(watch->state->runtime.queue), watch->error,
                        "can't start the kernel");
}

static void release_events(cl_event first, cl_event last)
{
    if (first)
        cl.ReleaseEvent(first);
    if (last)
        cl.ReleaseEvent(last);
}

// From the start of the first launch to the end of the last. Where the device's clock fails, the
// host's gives a time that is longer by the queueing.
static bool time_plain(const Stopwatch *watch, int batch, double *total_us)
{
    cl_event first = NULL, last = NULL;
    double start = clock_now();
    bool ok = enqueue_batch(watch, batch, &first, &last) &&
              runtime_finish(&watch->state->runtime, last, watch->error);
    if (ok) {
        ClockReading reading = read_clocks(watch, batch, start, first, last);
        *total_us = clock_check_accept(&watch->state->clock, &reading)
                        ? span_us(reading.device_start, reading.device_end)
                        : fmax(reading.host_end - reading.host_start,
                               2 * DEVICE_LEAST_LAUNCH_US * reading.launches);
    }
    release_events(first, last);
    return ok;
}

// From the end of the spin kernel to the end of the last launch, or NAN. `starved` tells that the
// device may have waited for the host.
static bool time_behind_spin_kernel(const Stopwatch *watch, int batch, double *total_us,
                                    bool *starved)
{
    cl_event spin_kernel = NULL, last = NULL;
    double start = clock_now();
    bool ok = spin_kernel_start(watch->state, (size_t)batch * watch->launches + 1, &spin_kernel,
                                watch->error) &&
              enqueue_batch(watch, batch, NULL, &last);
    double queueing_us = (clock_now() - start) * 1e6;
    ok = ok && runtime_finish(&watch->state->runtime, last, watch->error);
    double blocked_us = *total_us = NAN;
    if (ok) {
        ClockReading reading = read_clocks(watch, batch, start, spin_kernel, last);
        double unblocked = moment_us(spin_kernel, CL_PROFILING_COMMAND_END);
        double batch_us = span_us(unblocked, reading.device_end);
        if (clock_check_accept(&watch->state->clock, &reading) &&
            unblocked >= reading.device_start &&
            device_time_is_possible(batch_us / reading.launches)) {
            blocked_us = span_us(reading.device_start, unblocked);
            *total_us = batch_us;
        }
    }
    release_events(spin_kernel, last);
    if (!isnan(blocked_us))
        spin_kernel_learn(watch->state, blocked_us, queueing_us);
    *starved = queueing_us - blocked_us > *total_us * 0.01;
    return ok;
}

static bool restore(const Stopwatch *watch)
{
    return !watch->restored || bound_memory_restore(watch->state, watch->restored, watch->error);
}

static bool take_sample(const Stopwatch *watch, int batch, double *sample_us)
{
    // A clock that is too slow shows by how little it moves in a pause of known length.
    const ClockCheck *clock = &watch->state->clock;
    if (!clock->broken && !clock->confirmed && clock->readings == 1)
        usleep(PAUSE_US);
    double total_us = NAN;
    bool ok = true, starved = uses_spin_kernel(watch->state);
    for (int attempt = 0; ok && starved && attempt < MOST_ATTEMPTS; attempt++)
        ok = restore(watch) && time_behind_spin_kernel(watch, batch, &total_us, &starved);
    if (ok && isnan(total_us))
        ok = restore(watch) && time_plain(watch, batch, &total_us);
    *sample_us = total_us / batch;
    return ok;
}

static int batch_for(const Stopwatch *watch, double launch_us)
{
    if (watch->restored)
        return 1;
    return (int)fmax(1, fmin(BATCH_US / launch_us, MOST_QUEUED / (double)watch->launches));
}

static bool is_clearly_slower(const Effort *effort, double first_us)
{
    double limit = fmin(effort->give_up_us * COLD_FACTOR, effort->give_up_us + MOST_COLD_US);
    return effort->give_up_us > 0 && first_us > limit + EVENT_US;
}

// Samples follow a warm-up batch, which also corrects the batch's size.
static bool take_samples(const Stopwatch *watch, const Effort *effort, double first_us,
                         double start, double most_seconds, Timing *timing)
{
    const ClockCheck *clock = &watch->state->clock;
    bool was_broken = clock->broken;
    // An unconfirmed clock may be far too slow, and a batch that it sizes endless.
    if (first_us < SLOW_US && !clock->confirmed && !clock->broken &&
        !take_sample(watch, 1, &first_us))
        return false;
    double fastest = first_us;
    if (first_us < SLOW_US && !take_sample(watch, batch_for(watch, first_us), &fastest))
        return false;
    timing->batch = batch_for(watch, fastest);
    double elapsed;
    do {
        double sample;
        if (!take_sample(watch, timing->batch, &sample))
            return false;
        // What a clock said before it was found broken is worth nothing.
        if (clock->broken && !was_broken) {
            *timing = (Timing){.batch = batch_for(watch, sample)};
            fastest = sample;
            was_broken = true;
        }
        timing->samples_us[timing->sample_count++] = sample;
        // Noise only ever slows a kernel, so its best sample counts.
        fastest = fmin(fastest, sample);
        timing->gave_up = effort->give_up_us > 0 && fastest > effort->give_up_us;
        elapsed = clock_now() - start;
    } while (!timing->gave_up && timing->sample_count < MAX_SAMPLES && elapsed < most_seconds &&
             (timing->sample_count < effort->samples || elapsed < effort->seconds));
    return true;
}

bool timing_measure(WorkerState *state, const BuiltPlan *steps, const BoundMemory *restored,
                    const Effort *effort, double most_seconds, Timing *timing, Error *error)
{
    Stopwatch watch = {state, steps, 0, error, restored};
    vector_each (step, steps)
        watch.launches += !step->launch->prepares;
    if (!watch.launches)
        return error_set(error, ERROR_INPUT, "there is no launch to time");
    *timing = (Timing){.batch = 1};
    if (!timing_get_ready(state, error))
        return false;
    clock_check_begin(&state->clock);
    double start = clock_now(), first_us;
    if (!take_sample(&watch, 1, &first_us))
        return false;
    double elapsed = clock_now() - start;
    // One sample is enough only where the host's clock, or an earlier measurement, supports it.
    bool is_supported =
        state->clock.confirmed || state->clock.broken || first_us > elapsed * 1e6 / 2;
    timing->gave_up = is_clearly_slower(effort, first_us);
    if (is_supported && (timing->gave_up || elapsed > most_seconds))
        timing->samples_us[timing->sample_count++] = first_us;
    else if (!take_samples(&watch, effort, first_us, start, most_seconds, timing))
        return false;
    clock_check_end(&state->clock);
    return true;
}
