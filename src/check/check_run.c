#include "check/check_run.h"

#include "base/clock.h"
#include "worker/pool.h"

#include <math.h>
#include <string.h>

enum { USUAL_CASES = 16, USUAL_WORK = 30000000 };
// A simulator runs a kernel about ten thousand times more slowly.
enum { SIMULATED_WORK = 20000, SIMULATED_TIMEOUT_SECONDS = 600 };

static const char *const statuses[KERNEL_STATUS_COUNT] = {"passed", "failed", "skipped"};
const Names kernel_check_status_names = NAMES("status", statuses);

bool check_run_add_kernels(CheckRun *run, const Catalog *catalog, const Strings *patterns,
                           Error *error)
{
    bool all = false;
    vector_each (pattern, patterns) {
        if (strcasecmp(*pattern, "all") == 0 && !catalog_find(catalog, *pattern))
            all = true;
        else if (!catalog_check_pattern(catalog, *pattern, error))
            return false;
    }
    vector_each (kernel, &catalog->kernels) {
        if (!all && !strings_match(patterns, (*kernel)->name))
            continue;
        bool named = strings_contain(patterns, (*kernel)->name);
        if ((*kernel)->source_path)
            vector_push(&run->kernels,
                        (KernelCheck){*kernel, named, .lock = PTHREAD_MUTEX_INITIALIZER});
        else if (named)
            return kernel_require_source(*kernel, error);
    }
    return run->kernels.count ||
           error_set(error, ERROR_INPUT,
                     "none of those kernels of the %s catalog has source to run",
                     catalog_names.names[catalog->id]);
}

CheckSettings check_settings_for(const Device *device, bool has_budget)
{
    bool simulated = device_is_simulated(device);
    return (CheckSettings){
        .cases = has_budget ? MOST_CHECK_CASES : USUAL_CASES,
        .seed = 1,
        .most_work = simulated ? SIMULATED_WORK : USUAL_WORK,
        .timeout = simulated ? SIMULATED_TIMEOUT_SECONDS : DEFAULT_TIMEOUT_SECONDS,
    };
}

typedef struct {
    CheckRun *run;
    size_t count;
    double start;
    atomic_size_t finished;
} CaseQueue;

static bool any_is_open(const CheckRun *run)
{
    vector_each (check, &run->kernels)
        if (!check->closed)
            return true;
    return false;
}

// Kernels take turns, so that a budget is shared evenly.
static bool check_in_turn(const PoolThread *thread, size_t turn, void *context, Error *error)
{
    CaseQueue *queue = context;
    const CheckRun *run = queue->run;
    KernelCheck *check = &run->kernels.items[turn % run->kernels.count];
    double budget = run->settings.budget_seconds, elapsed = clock_now() - queue->start;
    Wait wait = {thread->wait.task, .deadline = budget > 0 ? queue->start + budget : 0};
    if (!any_is_open(run))
        return error_set(error, ERROR_INTERRUPTED, "no kernel needs more cases");
    if (!wait_continue(&wait, error))
        return false;
    double fraction =
        fmax((double)queue->finished / (double)queue->count, budget > 0 ? elapsed / budget : 0);
    task_report(wait.task, fraction, fraction > 0 ? elapsed / fraction - elapsed : -1,
                "checking %s", check->kernel->name);
    bool ok = check_next_case(run, check, thread->worker, &wait, error);
    queue->finished++;
    return ok;
}

static void conclude(KernelCheck *check, const Device *device)
{
    check->status = check->failure || check->kernel->defect ? KERNEL_FAILED
                    : check->passed                         ? KERNEL_PASSED
                                                            : KERNEL_SKIPPED;
    if (check->status == KERNEL_PASSED)
        coverage_gaps(&check->tested, check->kernel, device, &check->untested);
    else if (!check->failure && !check->skipped)
        check->skipped = xstrdup("the check ended before it had run a layer");
}

bool check_kernels(CheckRun *run, Task *task, Error *error)
{
    vector_each (check, &run->kernels)
        check->sampler =
            sampler_new(check->kernel, run->device, run->settings.seed, run->settings.most_work);
    CaseQueue queue = {run, (size_t)run->settings.cases * run->kernels.count, clock_now()};
    WorkerPool *pool = worker_pool_on(run->device, queue.count, task);
    bool ok = worker_pool_for_each(pool, queue.count, check_in_turn, &queue, error);
    worker_pool_free(pool);
    run->seconds = clock_now() - queue.start;
    vector_each (check, &run->kernels) {
        conclude(check, run->device);
        run->counts[check->status]++;
    }
    return ok || error->code == ERROR_INTERRUPTED;
}

bool check_run_passed(const CheckRun *run)
{
    vector_each (check, &run->kernels)
        if (check->named && !check->passed)
            return false;
    return run->counts[KERNEL_PASSED] && !run->counts[KERNEL_FAILED];
}

void check_run_free(CheckRun *run)
{
    vector_each (check, &run->kernels) {
        if (check->failure)
            trial_result_free(&check->failure->result);
        free(check->failure);
        free(check->skipped);
        map_free(&check->configs);
        strings_free(&check->untested);
        sampler_free(&check->sampler);
    }
    vector_free(&run->kernels);
}
