// Runs the trials of a bench. The pool builds and verifies several side by side; then they are
// timed one by one, with nothing else going on.
#include "measure/bench.h"

#include "base/clock.h"
#include "measure/trial.h"
#include "select/findings.h"

enum { MOST_RETAKES = 3 };

// What one worker holds from building a trial's kernel until it has timed it.
typedef struct {
    const Bench *bench;
    const PoolThread *thread;
    BenchTrial *trial; // NULL when none is left for this worker
    Plan plan;
    SharedReference *reference;
    bool ok;
    Error error;
} BenchSlot;

static bool run(BenchSlot *slot, Effort effort, TrialResult *result)
{
    const Choice *choice = &slot->trial->choice;
    Trial trial = {&slot->plan, &choice->layer,       slot->reference,
                   effort,      slot->bench->timeout, slot->thread->wait};
    if (!trial_run(slot->thread->worker, &trial, result, &slot->error))
        return false;
    KernelUse use = {slot->bench->device, choice->kernel, &choice->layer, &choice->config};
    if (result->status == TRIAL_WRONG)
        findings_add_wrong(&use, result->reason);
    else if (result->status == TRIAL_OK)
        findings_add_pass(&use);
    return true;
}

static bool load(BenchSlot *slot)
{
    const Choice *choice = &slot->trial->choice;
    return plan_make(choice->kernel, &choice->layer, slot->bench->device, &choice->config,
                     &slot->plan, &slot->error) &&
           (slot->reference = shared_reference_new(&choice->layer, slot->bench->seed,
                                                   &slot->thread->wait, &slot->error));
}

// A failure is final. A success leaves the program and its buffers ready in the worker.
static void verify_slot(const PoolThread *thread, void *slots)
{
    BenchSlot *slot = (BenchSlot *)slots + thread->index;
    BenchTrial *trial = slot->trial;
    if (!trial)
        return;
    slot->ok = load(slot) && run(slot, (Effort){0}, &trial->result);
    trial->done = slot->ok && trial->result.status != TRIAL_OK;
    if (!trial->done)
        trial_result_free(&trial->result);
}

// A busy moment can slow every sample of one timing, so a regression has to repeat.
static bool time_slot(BenchSlot *slot)
{
    TrialResult *best = &slot->trial->result;
    if (!run(slot, slot->bench->effort, best))
        return false;
    for (int i = 0; i < MOST_RETAKES && baseline_regressed(&slot->trial->baseline, &best->timing);
         i++) {
        TrialResult again;
        if (!run(slot, slot->bench->effort, &again))
            return false;
        bool better = again.status != TRIAL_OK || again.timing.median_us < best->timing.median_us;
        trial_result_free(better ? best : &again);
        if (better)
            *best = again;
    }
    slot->trial->done = true;
    return true;
}

static void report(const BenchSlot *slot, double start, const char *doing)
{
    size_t done = (size_t)(slot->trial - slot->bench->trials.items);
    double fraction = (double)done / (double)slot->bench->trials.count;
    double seconds_left = done ? (clock_now() - start) * (1 / fraction - 1) : -1;
    task_report(slot->thread->wait.task, fraction, seconds_left, "%s %s", doing, slot->trial->name);
}

// One trial for each worker, from the `first` on.
static bool run_round(Bench *bench, WorkerPool *pool, size_t first, double start, Error *error)
{
    SCOPED BenchSlot *slots = xcalloc(worker_pool_count(pool), sizeof *slots);
    size_t count = 0;
    for (; count < worker_pool_count(pool) && first + count < bench->trials.count; count++)
        slots[count] = (BenchSlot){bench, worker_pool_thread(pool, count),
                                   &bench->trials.items[first + count]};
    report(slots, start, "building and verifying");
    bool ok = true;
    if (count > 1)
        ok = worker_pool_start(pool, verify_slot, slots, error);
    else
        slots->ok = load(slots);
    worker_pool_join(pool);
    for (BenchSlot *slot = slots; slot < slots + count; slot++) {
        if (ok && count > 1)
            report(slot, start, "timing");
        if (ok && !(slot->ok && (slot->trial->done || time_slot(slot)))) {
            *error = slot->error;
            ok = false;
        }
        plan_free(&slot->plan);
        shared_reference_free(slot->reference);
    }
    return ok;
}

bool bench_run_trials(Bench *bench, WorkerPool *pool, Error *error)
{
    double start = clock_now();
    for (size_t first = 0; first < bench->trials.count; first += worker_pool_count(pool))
        if (!run_round(bench, pool, first, start, error))
            return false;
    return true;
}
