#include "check/check_run.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "check/shrink.h"
#include "select/verdict.h"
#include "worker/pool.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { MOST_SHRINKING_SECONDS = 45 };

// Kernels take turns, so that a budget is shared evenly: ticket N is for kernel N % count.
typedef struct {
    CheckRun *check_run;
    Task *task;
    size_t workers;
    double start, deadline;
    int timer; // readable from the deadline on
    atomic_int_least64_t tickets, finished;
    atomic_size_t open_kernel_checks;
    atomic_bool lost; // the device; `error` is then set
    Error *error;
} Pool;

typedef struct {
    Pool *pool;
    Worker *worker;
    KernelCheck *kernel_check;
    double shrinking_deadline;
} Member;

CheckRun *check_run_new(const Device *device, const Kernel *const *kernels, size_t count,
                        const CheckRunRules *rules)
{
    CheckRun *check_run = xcalloc(1, sizeof *check_run);
    *check_run = (CheckRun){device, *rules};
    for (size_t i = 0; i < count; i++) {
        Sampler sampler = sampler_new(kernels[i], device, rules->seed, rules->most_work);
        vector_push(
            &check_run->kernel_checks,
            (KernelCheck){kernels[i], .lock = PTHREAD_MUTEX_INITIALIZER, .sampler = sampler});
    }
    return check_run;
}

void check_run_free(CheckRun *check_run)
{
    vector_each (kernel_check, &check_run->kernel_checks) {
        if (kernel_check->failure) {
            free(kernel_check->failure->reason);
            free(kernel_check->failure->log);
        }
        free(kernel_check->failure);
        free(kernel_check->skipped);
        map_free(&kernel_check->configs);
        sampler_free(&kernel_check->sampler);
    }
    vector_free(&check_run->kernel_checks);
    free(check_run);
}

static bool keeps_going(const Pool *pool)
{
    return !pool->lost && !task_cancelled(pool->task) && clock_now() < pool->deadline;
}

// Returns false, with nothing to free, when the check run has to end.
static bool run_plan(const Member *member, const Plan *plan, const Layer *layer,
                     TrialResult *result)
{
    Pool *pool = member->pool;
    Trial trial = {plan, layer, .timeout = pool->check_run->rules.timeout,
                   .wait = {pool->task, pool->timer}};
    Error error;
    bool ran;
    if (layer) {
        SharedReference *problem =
            shared_reference_new(layer, REFERENCE_DEFAULT_SEED, &trial.wait, &error);
        trial.problem = problem;
        ran = problem && trial_run(member->worker, &trial, result, &error);
        shared_reference_free(problem);
    } else {
        ran = trial_build(member->worker, &trial, result, &error);
    }
    if (!ran && error.code != ERROR_INTERRUPTED && !atomic_exchange(&pool->lost, true))
        *pool->error = error;
    return ran;
}

static bool run_case(const Member *member, const TestCase *test, TrialResult *result)
{
    Plan plan;
    Error error;
    if (!plan_make(member->kernel_check->kernel, &test->layer, member->pool->check_run->device,
                   &test->config, &plan, &error)) {
        *result = (TrialResult){TRIAL_BUILD_FAILED, xstrdup(error.message), xstrdup("")};
        return true;
    }
    bool ran = run_plan(member, &plan, &test->layer, result);
    plan_free(&plan);
    return ran;
}

// An option that can't even build an empty kernel says nothing about this one.
static void find_refused_options(const Member *member)
{
    char name[] = "empty", program[] = "__kernel void empty(void) {}";
    vector_each (tunable, &member->kernel_check->kernel->tunables) {
        vector_each (option, &tunable->options) {
            Plan plan = {name, .program = program, .options = *option};
            TrialResult result;
            if (!**option || !run_plan(member, &plan, NULL, &result))
                continue;
            if (result.status == TRIAL_BUILD_FAILED)
                vector_push(&member->kernel_check->sampler.refused_options, *option);
            trial_result_free(&result);
        }
    }
}

static char *explain_miss(const KernelCheck *kernel_check, const TestCase *nearest,
                          const Device *device)
{
    if (tensor_count(&nearest->layer.output) == 0)
        return xstrdup("its key allows no layer");
    Verdict verdict = verdict_of(kernel_check->kernel, &nearest->layer, device);
    char *why = verdict.usable
                    ? xstrdup("the driver refuses the build options of its configurations")
                    : reasons_join(&verdict.reasons);
    verdict_free(&verdict);
    return why;
}

static void close_kernel_check(const Member *member)
{
    if (!member->kernel_check->closed)
        member->pool->open_kernel_checks--;
    member->kernel_check->closed = true;
}

static bool draw_case(const Member *member, TestCase *test)
{
    KernelCheck *kernel_check = member->kernel_check;
    const CheckRun *check_run = member->pool->check_run;
    pthread_mutex_lock(&kernel_check->lock);
    bool first = !kernel_check->started;
    kernel_check->started = true;
    if (first)
        find_refused_options(member);
    bool drawn = !kernel_check->closed && sampler_next(&kernel_check->sampler, test);
    if (first && !drawn) {
        kernel_check->skipped = explain_miss(kernel_check, test, check_run->device);
        close_kernel_check(member);
    }
    pthread_mutex_unlock(&kernel_check->lock);
    return drawn;
}

static void take_result(Failure *failure, TrialResult *result)
{
    free(failure->reason);
    free(failure->log);
    failure->status = result->status;
    failure->reason = xstrdup(result->reason);
    failure->log = xstrdup(result->log);
}

// Only the same kind of failure counts, so that shrinking doesn't wander off to another fault.
static ProbeResult probe(const TestCase *test, void *context)
{
    const Member *member = context;
    Failure *failure = member->kernel_check->failure;
    TrialResult result;
    if (!keeps_going(member->pool) || clock_now() > member->shrinking_deadline ||
        !run_case(member, test, &result))
        return PROBE_STOP;
    bool fails = result.status == failure->status;
    if (fails)
        take_result(failure, &result);
    trial_result_free(&result);
    return fails ? PROBE_FAILS : PROBE_PASSES;
}

// Returns whether this is the kernel's first failure.
static bool record(const Member *member, const TestCase *test, TrialResult *result)
{
    KernelCheck *kernel_check = member->kernel_check;
    pthread_mutex_lock(&kernel_check->lock);
    bool first_failure = result->status != TRIAL_OK && !kernel_check->failure;
    if (first_failure) {
        kernel_check->failure = xmalloc(sizeof *kernel_check->failure);
        *kernel_check->failure = (Failure){*test, *test};
        take_result(kernel_check->failure, result);
        close_kernel_check(member);
    } else if (result->status == TRIAL_OK) {
        const Device *device = member->pool->check_run->device;
        Coverage coverage = coverage_of(kernel_check->kernel, &test->layer, device, &test->config);
        coverage_add(&kernel_check->tested, &coverage);
        char *config = config_format(kernel_check->kernel, &test->config);
        map_set(&kernel_check->configs, config, 0);
        free(config);
        kernel_check->passed++;
        kernel_check->worst_error = fmax(kernel_check->worst_error, result->worst_error);
    }
    pthread_mutex_unlock(&kernel_check->lock);
    return first_failure;
}

static void check_one_case(Member *member)
{
    const Pool *pool = member->pool;
    KernelCheck *kernel_check = member->kernel_check;
    TestCase test;
    TrialResult result;
    if (!draw_case(member, &test) || !run_case(member, &test, &result))
        return;
    bool first_failure = record(member, &test, &result);
    trial_result_free(&result);
    if (!first_failure)
        return;
    task_note(pool->task, "%s fails; looking for a smaller layer", kernel_check->kernel->name);
    member->shrinking_deadline = clock_now() + MOST_SHRINKING_SECONDS;
    shrink_case(&kernel_check->failure->smallest, kernel_check->kernel, pool->check_run->device,
                probe, member);
}

static void report_progress(Pool *pool, const KernelCheck *kernel_check)
{
    const CheckRun *check_run = pool->check_run;
    double elapsed = clock_now() - pool->start;
    double tickets = (double)check_run->rules.cases * (double)check_run->kernel_checks.count;
    double fraction =
        fmax((double)pool->finished / tickets, elapsed / (pool->deadline - pool->start));
    task_report(pool->task, fraction, fraction > 0 ? elapsed / fraction - elapsed : -1,
                "checking %s", kernel_check->kernel->name);
}

static void serve_tickets(size_t index, void *context)
{
    (void)index;
    Pool *pool = context;
    CheckRun *check_run = pool->check_run;
    Member member = {pool, worker_new(check_run->device, pool->workers)};
    int64_t count = (int64_t)check_run->kernel_checks.count;
    while (keeps_going(pool) && pool->open_kernel_checks > 0) {
        int64_t ticket = pool->tickets++;
        if (ticket / count >= check_run->rules.cases)
            break;
        member.kernel_check = &check_run->kernel_checks.items[ticket % count];
        report_progress(pool, member.kernel_check);
        check_one_case(&member);
        pool->finished++;
    }
    worker_free(member.worker);
}

// With 0 seconds it never fires.
static int start_timer(double seconds)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct itimerspec when = {.it_value = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}};
    if (timer >= 0)
        timerfd_settime(timer, 0, &when, NULL);
    return timer;
}

bool check_run_run(CheckRun *check_run, Task *task, Error *error)
{
    double start = clock_now(), budget = check_run->rules.budget_seconds;
    Pool pool = {
        .check_run = check_run,
        .task = task,
        .workers = worker_pool_size(check_run->device),
        .start = start,
        .deadline = budget > 0 ? start + budget : INFINITY,
        .timer = start_timer(budget),
        .open_kernel_checks = check_run->kernel_checks.count,
        .error = error,
    };
    if (pool.timer < 0)
        return error_errno(error, "can't create a timer");
    parallel_for(pool.workers, serve_tickets, &pool);
    close(pool.timer);
    check_run->seconds = clock_now() - start;
    return !pool.lost;
}
