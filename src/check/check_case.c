// Checks a kernel on its next random case, and shrinks the case if it is the first to fail.
#include "check/check_run.h"

#include "base/clock.h"
#include "select/verdict.h"

#include <math.h>

enum { MOST_SHRINKING_SECONDS = 45 };

typedef struct {
    const CheckRun *run;
    KernelCheck *check;
    Worker *worker;
    const Wait *wait;
    Error *error;
    bool stopped; // the error is set
    double shrinking_deadline;
} CaseRunner;

// Without a layer it only builds. Returns false, with nothing to free, once it has stopped.
static bool run_plan(CaseRunner *runner, const Plan *plan, const Layer *layer, TrialResult *result)
{
    Trial trial = {plan, layer, .timeout = runner->run->settings.timeout, .wait = *runner->wait};
    runner->stopped =
        runner->stopped || !wait_continue(runner->wait, runner->error) ||
        !(layer ? trial_run : trial_build)(runner->worker, &trial, result, runner->error);
    return !runner->stopped;
}

static bool run_case(CaseRunner *runner, const TestCase *test, TrialResult *result)
{
    SCOPED_WITH(plan_free) Plan plan = {0};
    Error error;
    if (!plan_make(runner->check->kernel, &test->layer, runner->run->device, &test->config, &plan,
                   &error)) {
        *result = (TrialResult){TRIAL_BUILD_FAILED, xstrdup(error.message), xstrdup("")};
        return true;
    }
    return run_plan(runner, &plan, &test->layer, result);
}

// An option that can't even build an empty kernel says nothing about this one.
static void find_refused_options(CaseRunner *runner)
{
    char name[] = "empty", program[] = "__kernel void empty(void) {}";
    vector_each (tunable, &runner->check->kernel->tunables) {
        vector_each (option, &tunable->options) {
            Plan plan = {name, .program = program, .options = *option};
            TrialResult result;
            if (!**option || !run_plan(runner, &plan, NULL, &result))
                continue;
            if (result.status == TRIAL_BUILD_FAILED)
                vector_push(&runner->check->sampler.refused_options, *option);
            trial_result_free(&result);
        }
    }
}

static char *explain_miss(const Kernel *kernel, const TestCase *nearest, const Device *device)
{
    if (tensor_count(&nearest->layer.output) == 0)
        return xstrdup("its key allows no layer");
    SCOPED_WITH(verdict_free) Verdict verdict = verdict_of(kernel, &nearest->layer, device);
    return verdict.usable ? xstrdup("the driver refuses the build options of its configurations")
                          : reasons_join(&verdict.reasons);
}

static bool draw_case(CaseRunner *runner, TestCase *test)
{
    KernelCheck *check = runner->check;
    pthread_mutex_lock(&check->lock);
    bool first = !check->started;
    check->started = true;
    if (first)
        find_refused_options(runner);
    bool drawn = !check->closed && sampler_next(&check->sampler, test);
    if (first && !drawn) {
        check->skipped = explain_miss(check->kernel, test, runner->run->device);
        check->closed = true;
    }
    pthread_mutex_unlock(&check->lock);
    return drawn;
}

// Only the same kind of failure counts, so that shrinking doesn't end at another fault.
static ProbeResult probe(const TestCase *test, void *context)
{
    CaseRunner *runner = context;
    TrialResult *kept = &runner->check->failure->result, result;
    if (clock_now() > runner->shrinking_deadline || !run_case(runner, test, &result))
        return PROBE_STOP;
    bool fails = result.status == kept->status;
    trial_result_free(fails ? kept : &result);
    if (fails)
        *kept = result;
    return fails ? PROBE_FAILS : PROBE_PASSES;
}

// Takes over the result. Returns whether this is the kernel's first failure.
static bool record(const CaseRunner *runner, const TestCase *test, TrialResult *result)
{
    KernelCheck *check = runner->check;
    pthread_mutex_lock(&check->lock);
    bool first_failure = result->status != TRIAL_OK && !check->failure;
    if (first_failure) {
        check->failure = xmalloc(sizeof *check->failure);
        *check->failure = (CaseFailure){*test, *test, *result};
        check->closed = true;
    } else if (result->status == TRIAL_OK) {
        KernelCoverage coverage =
            coverage_of(check->kernel, &test->layer, runner->run->device, &test->config);
        coverage_add(&check->tested, &coverage);
        SCOPED char *config = config_format(check->kernel, &test->config);
        map_set(&check->configs, config, 0);
        check->passed++;
        check->worst_error = fmax(check->worst_error, result->worst_error);
    }
    pthread_mutex_unlock(&check->lock);
    if (!first_failure)
        trial_result_free(result);
    return first_failure;
}

bool check_next_case(const CheckRun *run, KernelCheck *check, Worker *worker, const Wait *wait,
                     Error *error)
{
    CaseRunner runner = {run, check, worker, wait, error};
    TestCase test;
    TrialResult result;
    if (draw_case(&runner, &test) && run_case(&runner, &test, &result) &&
        record(&runner, &test, &result)) {
        task_note(wait->task, "%s fails; looking for a smaller layer", check->kernel->name);
        runner.shrinking_deadline = clock_now() + MOST_SHRINKING_SECONDS;
        shrink_case(&check->failure->smallest, check->kernel, run->device, probe, &runner);
    }
    return !runner.stopped;
}
