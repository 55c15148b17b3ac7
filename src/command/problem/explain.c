// `explain`, `kernel configs` and `kernel inspect` for a problem's row.
#include "command/problem/handlers.h"

#include "command/run/commands.h"
#include "command/times/describe.h"
#include "context/times/problem_times.h"
#include "problem/rules.h"
#include "tune/targets/manifest_kernel.h"

#include <math.h>

typedef struct {
    ProblemSet *set;
    const ProblemSize *size;
    const Device *device;
} SpaceQuery;

static void describe_space(Task *task, void *state, Outcome *outcome)
{
    const SpaceQuery *query = state;
    task_report(task, -1, -1, "counting configurations");
    SCOPED_WITH(config_count_free)
    ConfigCount count =
        problem_count_configs(query->size, query->device, NULL, CONFIG_COUNT_THOROUGH, task);
    json_add_integer(outcome->data, "count", llround(count.total));
    json_add_integer(outcome->data, "valid", llround(count.valid));
    cJSON_AddBoolToObject(outcome->data, "valid_is_exact", count.exact);
    cJSON *candidate = json_append_object(cJSON_AddArrayToObject(outcome->data, "candidates"));
    json_add_string(candidate, "kernel", query->size->kernel.name);
    cJSON_AddTrueToObject(candidate, "key_ok");
    cJSON_AddBoolToObject(candidate, "usable", outcome->status == STATUS_OK);
    cJSON *reasons = cJSON_AddArrayToObject(candidate, "reasons");
    vector_each (rule, &count.ruled_out) {
        cJSON *row = json_append_object(reasons);
        json_add_string(row, "check", check_names.names[rule->example.check]);
        json_add_string(row, "message", rule->example.message);
        json_add_integer(row, "count", llround(rule->count));
    }
}

static void release(void *state)
{
    SCOPED SpaceQuery *query = state;
    problem_set_release(query->set);
}

static void describe_tunables(const ProblemSize *size, const Device *device, cJSON *data)
{
    const Kernel *kernel = &size->kernel;
    Config usual, wanted;
    if (problem_default_config(size, device, &usual, IGNORE_ERROR)) {
        SCOPED_WITH(reasons_free) Reasons reasons = {0};
        cJSON_AddItemToObject(data, "default", config_to_json(kernel, &usual));
        if (binding_preferred_config(kernel, NULL, device, &wanted, IGNORE_ERROR) &&
            !problem_config_fits(size, device, &wanted, &reasons))
            json_add_owned(data, "default_moved", reasons_join(&reasons));
    }
    SCOPED_WITH(tunable_list_free) TunableList tunables = tune_kernel_of(kernel).tunables;
    cJSON_AddItemToObject(data, "tunables", tunable_list_to_json(&tunables));
}

static bool describe_chosen(const ProblemBenchRow *chosen, const Device *device, cJSON *data,
                            Error *error)
{
    if (chosen->refusal) {
        cJSON_AddNullToObject(data, "chosen");
        return true;
    }
    cJSON *object = cJSON_AddObjectToObject(data, "chosen");
    problem_describe_choice(chosen, object);
    if (chosen->choice.winner.found)
        json_add_real(object, "time_us", chosen->choice.winner.time_us);
    SCOPED_WITH(problem_plan_free) ProblemPlan plan = {0};
    if (!problem_plan_make(chosen->size, &chosen->size->problem->program, device,
                           &chosen->choice.config, &plan, error))
        return false;
    problem_describe_plan(&plan, data);
    return true;
}

bool problem_explain(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    Context *context = workspace->context;
    ProblemBenchRow chosen;
    if (!problem_choose_for_command(context, invocation, &chosen, outcome, error))
        return false;
    SCOPED char *refusal = chosen.refusal;
    const ProblemSize *size = chosen.size;
    json_add_string(outcome->data, "key", size->key);
    json_add_string(outcome->data, "params", size->spec);
    json_add_string(outcome->data, "hash", size->kernel.fingerprint);
    json_add_string(outcome->data, "summary", size->problem->summary);
    json_add_string(outcome->data, "device", context->device->name);
    describe_tunables(size, context->device, outcome->data);
    if (!describe_chosen(&chosen, context->device, outcome->data, error))
        return false;
    SCOPED_WITH(timed_row_free)
    TimedRow timed = timed_row_of_problem(chosen.name, size, refusal ? NULL : &chosen.choice);
    describe_evidence(context, &timed, outcome->data);
    SpaceQuery *query = xmalloc(sizeof *query);
    *query = (SpaceQuery){problem_set_retain(context_problems(context)), size, context->device};
    job_query(outcome, describe_space, query, release);
    outcome->job->outcome.status = refusal ? STATUS_NO : STATUS_OK;
    return true;
}

bool problem_list_configs(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                          Error *error)
{
    Context *context = workspace->context;
    ProblemBenchRow chosen;
    if (!problem_choose_for_command(context, invocation, &chosen, outcome, error))
        return false;
    ConfigPage page = {context->device,
                       {&chosen.size->kernel},
                       .set = context_problems(context),
                       .size = chosen.size};
    page.has_default = !chosen.refusal && problem_default_config(chosen.size, page.device,
                                                                 &page.default_config, error);
    // With every configuration ruled out, the list is still the answer.
    cJSON_ReplaceItemInObject(outcome->data, "kernel",
                              cJSON_CreateString(chosen.size->kernel.name));
    free(chosen.refusal);
    return config_page_start(page, invocation, outcome, error);
}

bool problem_inspect(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    Context *context = workspace->context;
    ProblemBenchRow chosen;
    if (!problem_choose_for_command(context, invocation, &chosen, outcome, error))
        return false;
    SCOPED char *refusal = chosen.refusal;
    if (refusal)
        return cJSON_AddArrayToObject(outcome->data, "reasons");
    SCOPED_WITH(problem_plan_free) ProblemPlan plan = {0};
    if (!problem_plan_make(chosen.size, &chosen.size->problem->program, context->device,
                           &chosen.choice.config, &plan, error))
        return false;
    problem_describe_plan(&plan, outcome->data);
    return inspect_plan(&chosen.size->kernel, context->device, &plan.plan, invocation, outcome,
                        error);
}
