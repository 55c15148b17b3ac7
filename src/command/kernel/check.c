// kernel check: reads the options, runs a check run as a job, and reports it.
#include "command/kernel/commands.h"

#include "base/file.h"
#include "base/words.h"
#include "check/check_run.h"
#include "command/workspace.h"
#include "layer/spec.h"

#include <string.h>

enum { USUAL_CASES = 16, MOST_CASES = 1000000, USUAL_WORK = 30000000, SIMULATED_WORK = 20000 };
// A simulator runs a kernel about ten thousand times more slowly.
enum { SIMULATED_TIMEOUT_SECONDS = 600 };

// With the checks that are off by default.
#define OCLGRIND_COMMAND "oclgrind --data-races --uniform-writes --uninitialized"

typedef struct {
    CheckRun *check_run;
    Strings patterns;
} Checking;

typedef VECTOR(const Kernel *) Kernels;

static bool work(Task *task, void *state, Error *error)
{
    return check_run_run(((Checking *)state)->check_run, task, error);
}

static void release(void *state)
{
    Checking *checking = state;
    check_run_free(checking->check_run);
    strings_free(&checking->patterns);
    free(checking);
}

static char *bench_command(const Kernel *kernel, const Device *device, const TestCase *test)
{
    Strings words = strings_split(
        device_is_simulated(device) ? OCLGRIND_COMMAND " tunescope" : "tunescope", " ");
    strings_add(&words, "--device");
    strings_printf(&words, "%d", device->index);
    if (!kernel->embedded) {
        strings_add(&words, "--kernels");
        vector_push(&words, file_folder_of(kernel->manifest_path));
    }
    strings_add(&words, "--force");
    strings_add(&words, kernel->name);
    strings_add(&words, "bench");
    vector_push(&words, spec_format(&test->layer));
    if (kernel->tunables.count) {
        strings_add(&words, "--config");
        vector_push(&words, config_format(kernel, &test->config));
    }
    char *command = words_join(&words);
    strings_free(&words);
    return command;
}

static void add_failure(cJSON *row, const KernelCheck *kernel_check, const Device *device)
{
    const Failure *failure = kernel_check->failure;
    const TestCase *test = &failure->smallest;
    cJSON *object = cJSON_AddObjectToObject(row, "failure");
    json_add_string(object, "status", trial_status_names.names[failure->status]);
    json_add_string(object, "reason", failure->reason);
    json_add_owned(object, "layer", spec_format(&test->layer));
    json_add_integer(object, "index", config_index(kernel_check->kernel, &test->config));
    cJSON_AddItemToObject(object, "config", config_to_json(kernel_check->kernel, &test->config));
    json_add_owned(object, "first_layer", spec_format(&failure->first.layer));
    json_add_owned(object, "command", bench_command(kernel_check->kernel, device, test));
    json_add_string(object, "log", failure->log);
}

static bool has_failed(const KernelCheck *kernel_check)
{
    return kernel_check->failure || kernel_check->kernel->defect;
}

static void add_kernel_check(cJSON *rows, const KernelCheck *kernel_check, const Device *device)
{
    cJSON *row = json_append_object(rows);
    bool passed = kernel_check->passed && !has_failed(kernel_check);
    json_add_string(row, "kernel", kernel_check->kernel->name);
    json_add_string(row, "status",
                    passed                     ? "passed"
                    : has_failed(kernel_check) ? "failed"
                                               : "skipped");
    const char *reason =
        kernel_check->failure ? kernel_check->failure->reason : kernel_check->skipped;
    json_add_string(row, "reason",
                    reason || passed ? reason : "the check ended before it had run a layer");
    json_add_integer(row, "layers", kernel_check->passed);
    json_add_integer(row, "configs", (int64_t)kernel_check->configs.count);
    json_add_real(row, "worst_error", kernel_check->worst_error);

    Strings untested = {0};
    if (passed)
        coverage_gaps(&kernel_check->tested, kernel_check->kernel, device, &untested);
    json_add_strings(row, "untested", &untested);
    strings_free(&untested);
    cJSON *refused = cJSON_AddArrayToObject(row, "refused_options");
    vector_each (option, &kernel_check->sampler.refused_options)
        cJSON_AddItemToArray(refused, cJSON_CreateString(*option));
    if (kernel_check->failure)
        add_failure(row, kernel_check, device);
    else
        cJSON_AddNullToObject(row, "failure");
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    const Checking *checking = state;
    const CheckRun *check_run = checking->check_run;
    json_add_string(outcome->data, "device", check_run->device->name);
    json_add_integer(outcome->data, "seed", (int64_t)check_run->rules.seed);
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "kernels");
    int64_t passed = 0, failed = 0, skipped = 0;
    bool missed = false;
    vector_each (kernel_check, &check_run->kernel_checks) {
        add_kernel_check(rows, kernel_check, check_run->device);
        ++*(has_failed(kernel_check) ? &failed : kernel_check->passed ? &passed : &skipped);
        missed |= !kernel_check->passed &&
                  strings_contain(&checking->patterns, kernel_check->kernel->name);
    }
    json_add_integer(outcome->data, "passed", passed);
    json_add_integer(outcome->data, "failed", failed);
    json_add_integer(outcome->data, "skipped", skipped);
    json_add_real(outcome->data, "seconds", check_run->seconds);
    if (failed || missed || (skipped && !passed))
        outcome->status = STATUS_NO;
    return true;
}

static const JobType check_job = {work, finish, release, .uses_device = true};

static bool read_rules(const Invocation *invocation, const Device *device, CheckRunRules *rules,
                       Error *error)
{
    bool simulated = device_is_simulated(device);
    *rules = (CheckRunRules){
        .cases = invocation_has(invocation, "budget") ? MOST_CASES : USUAL_CASES,
        .most_work = simulated ? SIMULATED_WORK : USUAL_WORK,
        .timeout = simulated ? SIMULATED_TIMEOUT_SECONDS : DEFAULT_TIMEOUT_SECONDS,
    };
    int64_t seed = 1;
    bool ok =
        invocation_integer(invocation, "layers", 1, MOST_CASES, &rules->cases, error) &&
        invocation_integer(invocation, "seed", 0, INT64_C(1) << 53, &seed, error) &&
        invocation_integer(invocation, "size", 1, INT64_C(1) << 40, &rules->most_work, error) &&
        invocation_duration(invocation, "budget", &rules->budget_seconds, error) &&
        invocation_duration(invocation, "timeout", &rules->timeout, error);
    rules->seed = (uint64_t)seed;
    return ok;
}

static bool find_kernels(const Catalog *catalog, const Invocation *invocation, Kernels *kernels,
                         Error *error)
{
    const Strings *patterns = &invocation->arguments;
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
        if ((*kernel)->source_path)
            vector_push(kernels, *kernel);
        else if (strings_contain(patterns, (*kernel)->name))
            return kernel_require_source(*kernel, error);
    }
    return kernels->count || error_set(error, ERROR_INPUT,
                                       "none of those kernels of the %s catalog has source to run",
                                       catalog_names.names[catalog->id]);
}

bool kernel_check_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    const Catalog *catalog = context_catalog(workspace->context, error);
    const Device *device = NULL;
    Kernels kernels = {0};
    CheckRunRules rules;
    bool ok = catalog && find_kernels(catalog, invocation, &kernels, error) &&
              (device = context_real_device(workspace->context, error)) &&
              read_rules(invocation, device, &rules, error);
    if (ok) {
        Checking *checking = xmalloc(sizeof *checking);
        *checking = (Checking){check_run_new(device, kernels.items, kernels.count, &rules),
                               strings_copy(&invocation->arguments)};
        outcome->job = job_new(&check_job, checking);
    }
    vector_free(&kernels);
    return ok;
}
