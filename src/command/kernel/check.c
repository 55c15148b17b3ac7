// `kernel check`.
#include "check/case_command.h"
#include "check/check_run.h"
#include "command/workspace.h"
#include "layer/spec.h"

static bool work(Task *task, void *state, Error *error)
{
    return check_kernels(state, task, error);
}

static void release(void *state)
{
    check_run_free(state);
    free(state);
}

static void add_failure(cJSON *row, const KernelCheck *check, const Device *device)
{
    const CaseFailure *failure = check->failure;
    const TestCase *test = &failure->smallest;
    cJSON *object = cJSON_AddObjectToObject(row, "failure");
    json_add_string(object, "status", trial_status_names.names[failure->result.status]);
    json_add_string(object, "reason", failure->result.reason);
    json_add_owned(object, "layer", spec_format(&test->layer));
    json_add_integer(object, "index", config_index(check->kernel, &test->config));
    cJSON_AddItemToObject(object, "config", config_to_json(check->kernel, &test->config));
    json_add_owned(object, "first_layer", spec_format(&failure->first.layer));
    json_add_owned(object, "command", case_bench_command(check->kernel, device, test));
    json_add_string(object, "log", failure->result.log);
}

static void add_kernel(cJSON *row, const KernelCheck *check, const Device *device)
{
    json_add_string(row, "kernel", check->kernel->name);
    json_add_string(row, "status", kernel_check_status_names.names[check->status]);
    json_add_string(row, "reason", check->failure ? check->failure->result.reason : check->skipped);
    json_add_integer(row, "layers", check->passed);
    json_add_integer(row, "configs", (int64_t)check->configs.count);
    json_add_real(row, "worst_error", check->worst_error);
    json_add_strings(row, "untested", &check->untested);
    cJSON *refused = cJSON_AddArrayToObject(row, "refused_options");
    vector_each (option, &check->sampler.refused_options)
        cJSON_AddItemToArray(refused, cJSON_CreateString(*option));
    if (check->failure)
        add_failure(row, check, device);
    else
        cJSON_AddNullToObject(row, "failure");
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    const CheckRun *run = state;
    json_add_string(outcome->data, "device", run->device->name);
    json_add_integer(outcome->data, "seed", (int64_t)run->settings.seed);
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "kernels");
    vector_each (check, &run->kernels)
        add_kernel(json_append_object(rows), check, run->device);
    for (int status = 0; status < KERNEL_STATUS_COUNT; status++)
        json_add_integer(outcome->data, kernel_check_status_names.names[status],
                         run->counts[status]);
    json_add_real(outcome->data, "seconds", run->seconds);
    outcome->status = check_run_passed(run) ? STATUS_OK : STATUS_NO;
    return true;
}

static bool read_settings(const Invocation *invocation, const Device *device,
                          CheckSettings *settings, Error *error)
{
    *settings = check_settings_for(device, invocation_has(invocation, "budget"));
    int64_t seed = (int64_t)settings->seed;
    bool ok =
        invocation_integer(invocation, "layers", 1, MOST_CHECK_CASES, &settings->cases, error) &&
        invocation_integer(invocation, "seed", 0, INT64_C(1) << 53, &seed, error) &&
        invocation_integer(invocation, "size", 1, INT64_C(1) << 40, &settings->most_work, error) &&
        invocation_duration(invocation, "budget", &settings->budget_seconds, error) &&
        invocation_duration(invocation, "timeout", &settings->timeout, error);
    settings->seed = (uint64_t)seed;
    return ok;
}

static bool run_check(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    static const JobType check_job = {work, finish, release, .uses_device = true};
    const Catalog *catalog = context_catalog(workspace->context, error);
    CheckRun *run = xcalloc(1, sizeof *run);
    if (!catalog || !check_run_add_kernels(run, catalog, &invocation->arguments, error) ||
        !(run->device = context_real_device(workspace->context, error)) ||
        !read_settings(invocation, run->device, &run->settings, error)) {
        release(run);
        return false;
    }
    outcome->job = job_new(&check_job, run);
    return true;
}

static const Option options[] = {
    {"layers", "N", "The layers for each kernel (default 16, or as many as --budget allows)"},
    {"budget", "TIME", "Stop after this long; kernels take turns, so they share it evenly"},
    {"seed", "N", "Draw other layers (default 1)"},
    {"size", "N",
     "The most multiply-adds in a layer, unless its constraints need more (default "
     "30000000, or 20000 in Oclgrind)"},
    {"timeout", "TIME",
     "The most that one launch may take (default 30s); a build gets at least 30s"},
    {0},
};

const Command kernel_check_commands[] = {
    {"kernel check", "KERNEL... | all", 1, ANY_NUMBER, COMPLETE_KERNEL, options,
     "Test kernels on random layers that they claim to handle",
     "Draws layers from each kernel's own key and constraints, runs each in one of its "
     "configurations, and compares every output with the host reference. The layers are chosen to "
     "cover every kind, feature, type, layout and tunable value; whatever stays untested is "
     "listed. A failure is shrunk to a small layer, and comes with the bench command that repeats "
     "it. KERNEL may be a shell pattern. A kernel that the device can't use is skipped, and so is "
     "a build option that the driver refuses. Under oclgrind, whatever the simulator reports is a "
     "failure. The status is 1 after a failure, or when a kernel named in full, or every kernel, "
     "went unchecked.",
     run_check},
    {0},
};
