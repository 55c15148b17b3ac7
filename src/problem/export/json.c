// The winners as JSON, with the expressions that a reader needs for other sizes.
#include "problem/export/export.h"

static void add_expression(cJSON *parent, const char *name, const Expression *expression)
{
    if (expression && name)
        json_add_string(parent, name, expression_text(expression));
    else if (expression)
        cJSON_AddItemToArray(parent, cJSON_CreateString(expression_text(expression)));
}

static void add_problem(cJSON *row, const ProblemSize *size)
{
    const Kernel *kernel = &size->kernel;
    json_add_string(row, "name", size->problem->name);
    cJSON *values = cJSON_AddObjectToObject(row, "values");
    for (size_t i = 0; i < kernel->values.count; i++)
        add_expression(values, kernel->local_names.items[kernel->tunables.count + i],
                       kernel->values.items[i].expression);
    cJSON *constraints = cJSON_AddArrayToObject(row, "constraints");
    vector_each (constraint, &kernel->constraints)
        add_expression(constraints, NULL, constraint->requirement);
    cJSON *stages = cJSON_AddArrayToObject(row, "stages");
    vector_each (stage, &kernel->stages) {
        cJSON *item = json_append_object(stages);
        json_add_string(item, "entry", stage->entry);
        cJSON *global = cJSON_AddArrayToObject(item, "global"),
              *local = cJSON_AddArrayToObject(item, "local");
        cJSON *offset = cJSON_AddArrayToObject(item, "offset");
        for (int i = 0; i < stage->dimensions; i++) {
            add_expression(global, NULL, stage->global[i]);
            add_expression(local, NULL, stage->local[i]);
            add_expression(offset, NULL, stage->offset[i]);
        }
        cJSON_AddBoolToObject(item, "round_global", !stage->exact_global);
        add_expression(item, "when", stage->when);
    }
}

static void add_launches(cJSON *row, const ProblemPlan *plan)
{
    cJSON *stages = cJSON_AddArrayToObject(row, "stages");
    vector_each (launch, &plan->plan.launches) {
        cJSON *item = json_append_object(stages);
        json_add_string(item, "entry", launch->entry);
        cJSON_AddBoolToObject(item, "prepares", launch->prepares);
        problem_launch_add_sizes(launch, item);
        SCOPED Numbers bytes = {0};
        vector_each (argument, &plan->memory.arguments)
            if (&plan->plan.launches.items[argument->launch] == launch)
                vector_push(&bytes, argument->kind == ARGUMENT_LOCAL ? argument->bytes : 0);
        json_add_integers(item, "local_bytes", bytes.items, bytes.count);
    }
    cJSON *buffers = cJSON_AddObjectToObject(row, "buffer_bytes");
    vector_each (memory, &plan->memory.memories)
        json_add_integer(buffers, memory->name, memory->bytes);
}

static void add_winner(cJSON *row, const ExportedWinner *winner)
{
    const ProblemSize *size = winner->size;
    json_add_string(row, "problem", size->problem->name);
    json_add_string(row, "device", winner->device->name);
    json_add_string(row, "size", size->name);
    cJSON *variables = cJSON_AddObjectToObject(row, "variables");
    for (size_t i = 0; i < size->variables.count; i++) {
        ExpressionOperand value = size->variables.items[i];
        const char *name = size->problem->variables.items[i];
        if (value.type == OPERAND_WORD)
            json_add_string(variables, name, value.word);
        else
            cJSON_AddNumberToObject(variables, name, operand_real(value));
    }
    cJSON_AddItemToObject(row, "config", config_to_json(&size->kernel, &winner->winner.config));
    json_add_real(row, "time_us", winner->winner.time_us);
    SCOPED char *macros = exported_macro_options(winner);
    SCOPED Text options = {0};
    plan_add_options(winner->plan.plan.options, &options);
    plan_add_options(macros, &options);
    json_add_string(row, "options", text_view(&options));
    json_add_string(row, "defines", winner->plan.plan.constants);
    json_add_string(row, "other_options", winner->plan.plan.options);
    add_launches(row, &winner->plan);
}

cJSON *problem_export_json(const ProblemExport *export)
{
    cJSON *root = cJSON_CreateObject();
    json_add_integer(root, "tunescope_winners", PROBLEM_EXPORT_VERSION);
    cJSON *winners = cJSON_AddArrayToObject(root, "winners"),
          *problems = cJSON_AddArrayToObject(root, "problems");
    SCOPED_WITH(map_free) Map seen = {0};
    vector_each (winner, &export->winners) {
        add_winner(json_append_object(winners), winner);
        if (map_add_integer(&seen, (uintptr_t)winner->size->problem, NULL))
            add_problem(json_append_object(problems), winner->size);
    }
    return root;
}
