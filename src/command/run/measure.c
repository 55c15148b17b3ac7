#include "command/run/measure.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "select/findings.h"

enum { MOST_RETAKES = 3 };

// What one worker holds from building a measurement's kernel until it has timed it.
typedef struct {
    const Bench *bench;
    Worker *worker;
    Measurement *measurement;
    Plan plan;
    SharedReference *problem;
    bool ok;
    Error error;
} Slot;

static bool run(Slot *slot, Effort effort, TrialResult *result)
{
    const Bench *bench = slot->bench;
    Trial trial = {&slot->plan,    &slot->measurement->choice.layer,
                   slot->problem,  effort,
                   bench->timeout, {bench->task}};
    if (!trial_run(slot->worker, &trial, result, &slot->error))
        return false;
    const Choice *choice = &slot->measurement->choice;
    KernelUse use = {worker_device(slot->worker), choice->kernel, &choice->layer, &choice->config};
    if (result->status == TRIAL_WRONG)
        findings_add_wrong(&use, result->reason);
    else if (result->status == TRIAL_OK)
        findings_add_pass(&use);
    return true;
}

static bool load(Slot *slot)
{
    const Choice *choice = &slot->measurement->choice;
    return plan_make(choice->kernel, &choice->layer, worker_device(slot->worker), &choice->config,
                     &slot->plan, &slot->error) &&
           (slot->problem = shared_reference_new(&choice->layer, slot->bench->seed,
                                                 &(Wait){slot->bench->task}, &slot->error));
}

// A failure is final. A success leaves the program and its buffers ready in the worker.
static void warm_up(size_t index, void *slots)
{
    Slot *slot = (Slot *)slots + index;
    Measurement *measurement = slot->measurement;
    slot->ok = load(slot) && run(slot, (Effort){0}, &measurement->result);
    measurement->done = slot->ok && measurement->result.status != TRIAL_OK;
    if (!measurement->done)
        trial_result_free(&measurement->result);
}

// A busy moment can slow every sample of one timing, so a regression has to repeat.
static bool time_slot(Slot *slot)
{
    Measurement *measurement = slot->measurement;
    TrialResult *best = &measurement->result;
    if (!run(slot, slot->bench->effort, best))
        return false;
    for (int i = 0; i < MOST_RETAKES && baseline_regressed(&measurement->baseline, &best->timing);
         i++) {
        TrialResult again;
        if (!run(slot, slot->bench->effort, &again))
            return false;
        bool better = again.status != TRIAL_OK || again.timing.median_us < best->timing.median_us;
        trial_result_free(better ? best : &again);
        if (better)
            *best = again;
    }
    measurement->done = true;
    return true;
}

typedef struct {
    size_t done, count;
    double start;
} Course;

static void report(const Bench *bench, const Course *course, const char *doing, const char *name)
{
    double fraction = (double)course->done / (double)course->count;
    double seconds_left = course->done ? (clock_now() - course->start) * (1 / fraction - 1) : -1;
    task_report(bench->task, fraction, seconds_left, "%s %s", doing, name);
}

static bool measure_wave(const Bench *bench, Measurement *measurements, size_t count,
                         Course *course, Error *error)
{
    Slot *slots = xcalloc(count, sizeof *slots);
    for (size_t i = 0; i < count; i++)
        slots[i] = (Slot){bench, bench->workers[i], &measurements[i]};
    report(bench, course, "building and verifying", measurements->name);
    if (count > 1)
        parallel_for(count, warm_up, slots);
    else
        slots->ok = load(slots);
    bool ok = true;
    for (Slot *slot = slots; slot < slots + count; slot++, course->done++) {
        if (ok && count > 1)
            report(bench, course, "timing", slot->measurement->name);
        if (ok && !(slot->ok && (slot->measurement->done || time_slot(slot)))) {
            *error = slot->error;
            ok = false;
        }
        plan_free(&slot->plan);
        shared_reference_free(slot->problem);
    }
    free(slots);
    return ok;
}

bool measure_all(const Bench *bench, Measurement *measurements, size_t count, Error *error)
{
    Course course = {0, count, clock_now()};
    while (course.done < count) {
        size_t left = count - course.done;
        if (!measure_wave(bench, measurements + course.done,
                          left < bench->worker_count ? left : bench->worker_count, &course, error))
            return false;
    }
    return true;
}
