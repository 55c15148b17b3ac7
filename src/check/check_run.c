#include "check/check_run.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "check/shrink.h"
#include "select/verdict.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { MOST_SHRINKING_SECONDS = 45 };

// Kernels take turns, so that a budget is shared evenly: ticket N is for kernel N % count.
typedef struct {
    Campaign *campaign;
    Task *task;
    size_t workers;
    double start, deadline;
    int timer; // readable from the deadline on
    atomic_int_least64_t tickets, finished;
    atomic_size_t open_subjects;
    atomic_bool lost; // the device; `error` is then set
    Error *error;
} Pool;

typedef struct {
    Pool *pool;
    Worker *worker;
    Subject *subject;
    double shrinking_deadline;
} Member;

Campaign *campaign_new(const Device *device, const Kernel *const *kernels, size_t count,
                       const CampaignRules *rules)
{
    Campaign *campaign = xcalloc(1, sizeof *campaign);
    *campaign = (Campaign){device, *rules};
    for (size_t i = 0; i < count; i++) {
        Sampler sampler = sampler_new(kernels[i], device, rules->seed, rules->most_work);
        vector_push(&campaign->subjects,
                    (Subject){kernels[i], .lock = PTHREAD_MUTEX_INITIALIZER, .sampler = sampler});
    }
    return campaign;
}

void campaign_free(Campaign *campaign)
{
    vector_each (subject, &campaign->subjects) {
        if (subject->failure) {
            free(subject->failure->reason);
            free(subject->failure->log);
        }
        free(subject->failure);
        free(subject->skipped);
        map_free(&subject->configs);
        sampler_free(&subject->sampler);
    }
    vector_free(&campaign->subjects);
    free(campaign);
}

static bool keeps_going(const Pool *pool)
{
    return !pool->lost && !task_cancelled(pool->task) && clock_now() < pool->deadline;
}

// Returns false, with nothing to free, when the campaign has to end.
static bool run_plan(const Member *member, const Plan *plan, const Layer *layer,
                     TrialResult *result)
{
    Pool *pool = member->pool;
    Trial trial = {plan, layer, .timeout = pool->campaign->rules.timeout,
                   .wait = {pool->task, pool->timer}};
    Error error;
    bool ran;
    if (layer) {
        Problem *problem = problem_new(layer, PROBLEM_DEFAULT_SEED, &trial.wait, &error);
        trial.problem = problem;
        ran = problem && trial_run(member->worker, &trial, result, &error);
        problem_free(problem);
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
    if (!plan_make(member->subject->kernel, &test->layer, member->pool->campaign->device,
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
    vector_each (tunable, &member->subject->kernel->tunables) {
        vector_each (option, &tunable->options) {
            Plan plan = {name, .program = program, .options = *option};
            TrialResult result;
            if (!**option || !run_plan(member, &plan, NULL, &result))
                continue;
            if (result.status == TRIAL_BUILD_FAILED)
                vector_push(&member->subject->sampler.refused_options, *option);
            trial_result_free(&result);
        }
    }
}

static char *explain_miss(const Subject *subject, const TestCase *nearest, const Device *device)
{
    if (tensor_count(&nearest->layer.output) == 0)
        return xstrdup("its key allows no layer");
    Verdict verdict = verdict_of(subject->kernel, &nearest->layer, device);
    char *why = verdict.usable
                    ? xstrdup("the driver refuses the build options of its configurations")
                    : reasons_join(&verdict.reasons);
    verdict_free(&verdict);
    return why;
}

static void close_subject(const Member *member)
{
    if (!member->subject->closed)
        member->pool->open_subjects--;
    member->subject->closed = true;
}

static bool draw_case(const Member *member, TestCase *test)
{
    Subject *subject = member->subject;
    const Campaign *campaign = member->pool->campaign;
    pthread_mutex_lock(&subject->lock);
    bool first = !subject->started;
    subject->started = true;
    if (first)
        find_refused_options(member);
    bool drawn = !subject->closed && sampler_next(&subject->sampler, test);
    if (first && !drawn) {
        subject->skipped = explain_miss(subject, test, campaign->device);
        close_subject(member);
    }
    pthread_mutex_unlock(&subject->lock);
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
    Failure *failure = member->subject->failure;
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
    Subject *subject = member->subject;
    pthread_mutex_lock(&subject->lock);
    bool first_failure = result->status != TRIAL_OK && !subject->failure;
    if (first_failure) {
        subject->failure = xmalloc(sizeof *subject->failure);
        *subject->failure = (Failure){*test, *test};
        take_result(subject->failure, result);
        close_subject(member);
    } else if (result->status == TRIAL_OK) {
        const Device *device = member->pool->campaign->device;
        Coverage coverage = coverage_of(subject->kernel, &test->layer, device, &test->config);
        coverage_add(&subject->tested, &coverage);
        char *config = config_format(subject->kernel, &test->config);
        map_set(&subject->configs, config, 0);
        free(config);
        subject->passed++;
        subject->worst_error = fmax(subject->worst_error, result->worst_error);
    }
    pthread_mutex_unlock(&subject->lock);
    return first_failure;
}

static void check_one_case(Member *member)
{
    const Pool *pool = member->pool;
    Subject *subject = member->subject;
    TestCase test;
    TrialResult result;
    if (!draw_case(member, &test) || !run_case(member, &test, &result))
        return;
    bool first_failure = record(member, &test, &result);
    trial_result_free(&result);
    if (!first_failure)
        return;
    task_note(pool->task, "%s fails; looking for a smaller layer", subject->kernel->name);
    member->shrinking_deadline = clock_now() + MOST_SHRINKING_SECONDS;
    shrink_case(&subject->failure->smallest, subject->kernel, pool->campaign->device, probe,
                member);
}

static void report_progress(Pool *pool, const Subject *subject)
{
    const Campaign *campaign = pool->campaign;
    double elapsed = clock_now() - pool->start;
    double tickets = (double)campaign->rules.cases * (double)campaign->subjects.count;
    double fraction =
        fmax((double)pool->finished / tickets, elapsed / (pool->deadline - pool->start));
    task_report(pool->task, fraction, fraction > 0 ? elapsed / fraction - elapsed : -1,
                "checking %s", subject->kernel->name);
}

static void serve_tickets(size_t index, void *context)
{
    (void)index;
    Pool *pool = context;
    Campaign *campaign = pool->campaign;
    Member member = {pool, worker_new(campaign->device, pool->workers)};
    int64_t count = (int64_t)campaign->subjects.count;
    while (keeps_going(pool) && pool->open_subjects > 0) {
        int64_t ticket = pool->tickets++;
        if (ticket / count >= campaign->rules.cases)
            break;
        member.subject = &campaign->subjects.items[ticket % count];
        report_progress(pool, member.subject);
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

bool campaign_run(Campaign *campaign, Task *task, Error *error)
{
    double start = clock_now(), budget = campaign->rules.budget_seconds;
    Pool pool = {
        .campaign = campaign,
        .task = task,
        .workers = worker_pool_size(campaign->device),
        .start = start,
        .deadline = budget > 0 ? start + budget : INFINITY,
        .timer = start_timer(budget),
        .open_subjects = campaign->subjects.count,
        .error = error,
    };
    if (pool.timer < 0)
        return error_errno(error, "can't create a timer");
    parallel_for(pool.workers, serve_tickets, &pool);
    close(pool.timer);
    campaign->seconds = clock_now() - start;
    return !pool.lost;
}
