#include "problem/trial.h"

#include "problem/plan.h"
#include "runtime/launches.h"

bool problem_try(const ProblemReference *reference, const ProblemProgram *program,
                 const Config *config, const ProblemRunner *runner, Effort effort,
                 TrialResult *result, Error *error)
{
    const Device *device = worker_device(runner->worker);
    SCOPED_WITH(problem_plan_free) ProblemPlan plan = {0};
    if (!problem_plan_make(reference->size, program, device, config, &plan, error)) {
        *result = (TrialResult){TRIAL_LAUNCH_FAILED, xstrdup(error->message), xstrdup("")};
        return true;
    }
    for (size_t i = 0; i < reference->memories.count; i++) {
        Memory *memory = &plan.memory.memories.items[i];
        int64_t bytes = memory->bytes;
        *memory = reference->memories.items[i];
        memory->bytes = bytes;
    }
    // It has the driver describe the parameters, for the worker to check the arguments against.
    if (device_opencl_version(device) >= 12) {
        SCOPED char *options = plan.plan.options;
        plan.plan.options = xasprintf("%s%s-cl-kernel-arg-info", options, *options ? " " : "");
    }
    Trial trial = {&plan.plan,      NULL,         reference->shared, effort,
                   runner->timeout, runner->wait, &plan.memory,      runner->only_loads};
    return trial_run(runner->worker, &trial, result, error);
}

// The worker starts with an argument's place, and otherwise names the entry.
bool problem_check_stages(const ProblemProgram *program, const TrialResult *result, Error *error)
{
    if (result->status != TRIAL_BUILD_FAILED && result->status != TRIAL_LAUNCH_FAILED)
        return true;
    for (size_t i = 0; i < program->stages.count; i++) {
        const ProblemStage *stage = &program->stages.items[i];
        const char *entry = program->kernel->stages.items[i].entry;
        SCOPED char *missing = xasprintf(MISSING_ENTRY, entry);
        SCOPED char *quoted = xasprintf("'%s' has ", entry);
        if (text_equal(result->reason, missing) ||
            (!stage->arguments.count && text_starts_with(result->reason, quoted)))
            return error_set(error, ERROR_INPUT, "%s: %s", stage->place, result->reason);
        vector_each (argument, &stage->arguments)
            if (text_starts_with(result->reason, argument->argument.place))
                return error_set(error, ERROR_INPUT, "%s", result->reason);
    }
    return true;
}

bool problem_device_works(const ProblemRunner *runner)
{
    SCOPED_WITH(plan_free)
    Plan plan = {xstrdup("nothing"), .program = xstrdup("__kernel void nothing(void) {}\n"),
                 .options = xstrdup("")};
    vector_push(&plan.launches, (Launch){xstrdup("nothing"), .dimensions = 1, .global = {1}});
    SCOPED_WITH(trial_result_free) TrialResult result = {0};
    Trial trial = {&plan, .timeout = runner->timeout, .wait = runner->wait};
    return trial_run(runner->worker, &trial, &result, IGNORE_ERROR) && result.status == TRIAL_OK;
}
