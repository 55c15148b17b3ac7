// `kernel inspect`: what a kernel becomes for a layer, and what the driver makes of it.
#include "command/run/commands.h"

#include "context/export/export.h"
#include "measure/compiler_report.h"
#include "measure/offline_compiler.h"
#include "measure/trial.h"

#include <string.h>

typedef struct {
    const Device *device;
    Plan plan;
    double timeout;
    TrialResult result;
    OfflineBuild offline; // for a profile
    Error offline_error;
} Inspection;

// Each line is "#define NAME VALUE".
static void add_constants(const Plan *plan, cJSON *constants)
{
    SCOPED_STRINGS Strings lines = strings_split(plan->constants, "\n");
    vector_each (line, &lines) {
        char *name = strchr(*line, ' '), *value = name ? strchr(++name, ' ') : NULL;
        if (value) {
            *value++ = '\0';
            json_add_string(constants, name, value);
        }
    }
}

static bool build(Task *task, void *state, Error *error)
{
    Inspection *inspection = state;
    task_report(task, -1, -1, "building %s", inspection->plan.kernel);
    Worker *worker = worker_new(inspection->device, 1);
    Trial trial = {&inspection->plan, .timeout = inspection->timeout, .wait = {task}};
    bool ok = trial_build(worker, &trial, &inspection->result, error);
    worker_free(worker);
    return ok;
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    Inspection *inspection = state;
    TrialResult *result = &inspection->result;
    json_add_string(outcome->data, "status", trial_status_names.names[result->status]);
    json_add_string(outcome->data, "log", result->log);
    json_add_real(outcome->data, "build_seconds", result->build_seconds);
    if (result->status == TRIAL_OK) {
        cJSON *row;
        if (device_has(inspection->device, CAPABILITY_INLINE_PTX))
            cJSON_ArrayForEach (row, result->resources)
                compiler_report_read(REPORT_PTXAS, result->log, row);
        cJSON_AddItemToObject(outcome->data, "resources", result->resources);
        result->resources = NULL;
    } else {
        json_add_string(outcome->data, "reason", result->reason);
        outcome->status = STATUS_NO;
    }
    return true;
}

// The compiler may be missing or lack its libraries, which is no fault of the kernel's.
static bool build_offline(Task *task, void *state, Error *error)
{
    Inspection *inspection = state;
    task_report(task, -1, -1, "compiling %s", inspection->plan.kernel);
    offline_compile(inspection->device, &inspection->plan, inspection->timeout, task,
                    &inspection->offline, &inspection->offline_error);
    return task_continue(task, error);
}

static bool finish_offline(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    Inspection *inspection = state;
    OfflineBuild *offline = &inspection->offline;
    if (offline->resources || offline->log.length) {
        json_add_string(outcome->data, "compiler", offline_compiler_name(inspection->device));
        json_add_string(outcome->data, "log", text_view(&offline->log));
    }
    if (offline->resources)
        cJSON_AddItemToObject(outcome->data, "resources", offline->resources);
    else
        outcome_note(outcome, "There is no resource use for this profile: %s.",
                     inspection->offline_error.message);
    offline->resources = NULL;
    return true;
}

static void release(void *state)
{
    SCOPED Inspection *inspection = state;
    plan_free(&inspection->plan);
    trial_result_free(&inspection->result);
    offline_build_free(&inspection->offline);
}

static Job *start_build(const Device *device, Plan plan, double timeout, cJSON *data)
{
    static const JobType inspection_job = {build, finish, release, .uses_device = true};
    static const JobType offline_job = {build_offline, finish_offline, release};
    if (device_has(device, CAPABILITY_INLINE_PTX)) {
        // The log then gives each kernel's registers and spills.
        char *options = xasprintf("%s -cl-nv-verbose", plan.options);
        free(plan.options);
        plan.options = options;
    }
    Inspection *inspection = xmalloc(sizeof *inspection);
    *inspection = (Inspection){device, plan, timeout};
    Job *job = job_new(device->profile_path ? &offline_job : &inspection_job, inspection);
    json_move_members(data, job->outcome.data);
    return job;
}

bool inspect_plan(const Kernel *kernel, const Device *device, Plan *plan,
                  const Invocation *invocation, Outcome *outcome, Error *error)
{
    double timeout = DEFAULT_TIMEOUT_SECONDS;
    if (!invocation_duration(invocation, "timeout", &timeout, error))
        return false;
    add_constants(plan, cJSON_AddObjectToObject(outcome->data, "constants"));
    json_add_string(outcome->data, "source_path", kernel->source_path);
    if (invocation_has(invocation, "source"))
        json_add_string(outcome->data, "code", kernel->source);
    if (device->profile_path && !offline_compiler_name(device)) {
        outcome_note(outcome,
                     "A profile can't build, so there is no build log and no resource use.");
        return true;
    }
    outcome->job = start_build(device, *plan, timeout, outcome->data);
    *plan = (Plan){0};
    return true;
}

bool run_inspect(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error)
{
    Layer layer;
    const char *name;
    SCOPED_WITH(pick_request_free) PickRequest request = {0};
    Choice choice;
    bool ok = pick_read_request(invocation, &request, error) &&
              context_find_layer_in_words(workspace->context, &invocation->arguments, &layer, &name,
                                          error) &&
              pick_for_command(workspace->context, name, &layer, &request, &choice, outcome, error);
    if (!ok || !choice.kernel)
        return ok;
    const Device *device = workspace->context->device;
    SCOPED_WITH(plan_free) Plan plan = {0};
    if (!plan_make(choice.kernel, &choice.layer, device, &choice.config, &plan, error))
        return false;
    export_describe_plan(&choice, &plan, outcome->data);
    return inspect_plan(choice.kernel, device, &plan, invocation, outcome, error);
}
