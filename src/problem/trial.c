#include "problem/trial.h"

#include "problem/plan.h"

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
                   runner->timeout, runner->wait, &plan.memory};
    return trial_run(runner->worker, &trial, result, error);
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
