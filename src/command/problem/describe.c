// A problem's rows, choices and plans as the data of commands.
#include "command/problem/handlers.h"

#include "command/run/commands.h"

#include <string.h>

// Where a layer has its input's or output's shape: the elements of the first such buffer.
static void add_shape(const ProblemSize *size, bool of_output, cJSON *row)
{
    int64_t count = 0;
    vector_each (buffer, &size->buffers) {
        const Memory *memory = &buffer->memory;
        if (!count && memory->parent == NO_PARENT &&
            (memory->role == ROLE_INPUT_OUTPUT ||
             memory->role == (of_output ? ROLE_OUTPUT : ROLE_INPUT)))
            count = memory->bytes / (int64_t)vector_type_bytes(memory->rule.type);
    }
    json_add_integers(row, of_output ? "output" : "input", &count, count > 0);
}

void problem_describe_size(const char *name, const ProblemSize *size, cJSON *row)
{
    const Problem *problem = size->problem;
    json_add_string(row, "name", name);
    json_add_string(row, "kind", "problem");
    json_add_string(row, "spec", size->spec);
    json_add_string(row, "layer", size->spec);
    json_add_string(row, "file", problem->path);
    json_add_owned(row, "entry", problem_entries(&problem->program));
    cJSON *variables = cJSON_AddObjectToObject(row, "size");
    for (size_t i = 0; i < size->variables.count; i++)
        cJSON_AddNumberToObject(variables, problem->variables.items[i],
                                operand_real(size->variables.items[i]));
    add_shape(size, false, row);
    add_shape(size, true, row);
    cJSON_AddNumberToObject(row, "flops", size->flops);
    cJSON_AddNumberToObject(row, "bytes", size->bytes);
    json_add_string(row, "verified_against", verification_names.names[problem_verification(size)]);
    json_add_owned(row, "verification", problem_describe_verification(size));
    if (problem->untunable)
        json_add_string(row, "untunable", problem->untunable);
}

void problem_describe_choice(const ProblemBenchRow *chosen, cJSON *row)
{
    const Kernel *kernel = &chosen->size->kernel;
    const ProblemChoice *choice = &chosen->choice;
    json_add_string(row, "kernel", chosen->refusal ? NULL : kernel->name);
    json_add_string(row, "source",
                    chosen->refusal        ? NULL
                    : chosen->is_named     ? "forced"
                    : choice->winner.found ? "cache"
                                           : "priority");
    cJSON_AddBoolToObject(row, "stale", choice->winner.stale != NULL);
    if (choice->winner.stale)
        json_add_string(row, "stale_reason", choice->winner.stale);
    if (chosen->refusal) {
        cJSON_AddNullToObject(row, "index");
        json_add_string(row, "reason", chosen->refusal);
        return;
    }
    json_add_integer(row, "index", config_index(kernel, &choice->config));
    cJSON_AddItemToObject(row, "config", config_to_json(kernel, &choice->config));
    json_add_owned(row, "configuration", config_format(kernel, &choice->config));
}

static char *type_name(VectorType type)
{
    return xasprintf("%s%.0d", scalar_type_names.names[type.scalar],
                     type.lanes > 1 ? type.lanes : 0);
}

static char *argument_text(const Argument *argument, const MemoryPlan *memory)
{
    if (argument->kind == ARGUMENT_MEMORY)
        return xstrdup(memory->memories.items[argument->position].name);
    if (argument->kind == ARGUMENT_NULL || argument->kind == ARGUMENT_SAMPLER)
        return xstrdup(argument->kind == ARGUMENT_NULL ? "null" : "sampler");
    if (argument->kind == ARGUMENT_LOCAL || !argument->type.lanes)
        return xasprintf("%lld %sbytes", (long long)argument->bytes,
                         argument->kind == ARGUMENT_LOCAL ? "local " : "");
    ScalarType type = argument->type.scalar;
    Text text = {0};
    for (int lane = 0; lane < argument->type.lanes; lane++)
        text_printf(&text, "%s%.*Lg",
                    lane                       ? " "
                    : argument->type.lanes > 1 ? "("
                                               : "",
                    scalar_is_real(type) ? 7 : 20,
                    scalar_load(type, memory->values.data + argument->position, (size_t)lane));
    text_append(&text, argument->type.lanes > 1 ? ")" : "");
    return text_take(&text);
}

static void describe_launch(const ProblemPlan *plan, const Launch *launch, cJSON *row)
{
    json_add_string(row, "entry", launch->entry);
    cJSON_AddBoolToObject(row, "prepare", launch->prepares);
    problem_launch_add_sizes(launch, row);
    SCOPED_STRINGS Strings arguments = {0};
    vector_each (argument, &plan->memory.arguments)
        if (&plan->plan.launches.items[argument->launch] == launch)
            vector_push(&arguments, argument_text(argument, &plan->memory));
    json_add_strings(row, "args", &arguments);
}

void problem_describe_plan(const ProblemPlan *plan, cJSON *data)
{
    json_add_string(data, "options", plan->plan.options);
    cJSON *launches = cJSON_AddArrayToObject(data, "launches");
    vector_each (launch, &plan->plan.launches)
        describe_launch(plan, launch, json_append_object(launches));
    cJSON *buffers = cJSON_AddArrayToObject(data, "buffers");
    vector_each (memory, &plan->memory.memories) {
        cJSON *row = json_append_object(buffers);
        bool is_view = memory->parent != NO_PARENT;
        json_add_string(row, "name", memory->name);
        json_add_integer(row, "bytes", memory->bytes);
        json_add_string(row, "role", is_view ? "view" : role_names.names[memory->role]);
        if (!is_view)
            json_add_owned(row, "type", type_name(memory->rule.type));
        if (memory->image.width)
            json_add_integers(row, "shape", (int64_t[]){memory->image.width, memory->image.height},
                              2);
    }
}

bool problem_choose_for_command(Context *context, const Invocation *invocation,
                                ProblemBenchRow *chosen, Outcome *outcome, Error *error)
{
    const ProblemSet *set = context_problems(context);
    const Device *device = context_device(context, error);
    const Cache *cache;
    SCOPED_WITH(pick_request_free) PickRequest request = {0};
    SCOPED RowPositions rows = {0};
    *chosen = (ProblemBenchRow){0};
    if (!invocation->arguments.count)
        return error_set(error, ERROR_USAGE, "%s needs a row", invocation->command->name);
    if (!device || !context_problem_cache(context, &cache, error) ||
        !pick_read_request(invocation, &request, error) ||
        !problem_set_find_rows(set, &(Strings){invocation->arguments.items, 1}, &rows, error))
        return false;
    if (rows.count != 1)
        return error_set(error, ERROR_USAGE, "%s takes one row, such as '%s'",
                         invocation->command->name, set->names.items[0]);
    *chosen = (ProblemBenchRow){set->names.items[rows.items[0]], set->rows.items[rows.items[0]]};
    if (!problem_set_filter_rows(set, &(Strings){&request.kernel, request.kernel != NULL}, &rows,
                                 error) ||
        !problem_bench_choose(chosen, cache, device, &request, error))
        return false;
    problem_describe_size(chosen->name, chosen->size, outcome->data);
    problem_describe_choice(chosen, outcome->data);
    outcome->status = chosen->refusal ? STATUS_NO : STATUS_OK;
    return true;
}
