#include "problem/plan.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

bool problem_argument_compute(Binding *binding, const ProblemArgument *argument, char *bytes,
                              Error *error)
{
    vector_each (scalar, &argument->computed) {
        ExpressionOperand result;
        if (!expression_evaluate_operand(scalar->expression, &binding->scope, &result, error))
            return error_prefix(error, "%s", argument->argument.place);
        ScalarValue value =
            result.type == OPERAND_INTEGER ? (ScalarValue)result.integer : result.real;
        if (result.type == OPERAND_WORD)
            return error_set(error, ERROR_INPUT, "%s: '%s' is a word, not a number",
                             argument->argument.place, result.word);
        if (!scalar_holds(scalar->type, value))
            return error_set(error, ERROR_INPUT,
                             "%s: '%.200s' comes to %.17Lg, which is no value of the type %s",
                             argument->argument.place, expression_text(scalar->expression), value,
                             scalar_type_names.names[scalar->type]);
        if (bytes)
            scalar_store(scalar->type, bytes + scalar->offset, 0, value);
    }
    return true;
}

bool problem_buffer_bytes(Binding *binding, const ProblemBuffer *buffer, int64_t *bytes,
                          Error *error)
{
    *bytes = buffer->memory.bytes;
    if (!binding_size(binding, buffer->count, 0, bytes, error))
        return error_prefix(error, "%s", buffer->place);
    *bytes *= buffer->count ? (int64_t)vector_type_bytes(buffer->memory.rule.type) : 1;
    return true;
}

static bool add_argument(Binding *binding, const ProblemArgument *given, ProblemPlan *plan,
                         Error *error)
{
    Argument argument = given->argument;
    Text *values = &plan->memory.values;
    argument.launch = plan->plan.launches.count - 1;
    if (!binding_size(binding, given->local_bytes, 0, &argument.bytes, error))
        return error_prefix(error, "%s", argument.place);
    // OpenCL refuses a size of 0, which a configuration that uses none may well ask for.
    argument.bytes += argument.kind == ARGUMENT_LOCAL && !argument.bytes;
    if (argument.kind == ARGUMENT_VALUE) {
        argument.position = values->length;
        text_append_bytes(values, given->bytes.data, given->bytes.length);
        if (!problem_argument_compute(binding, given, values->data + argument.position, error))
            return false;
    }
    vector_push(&plan->memory.arguments, argument);
    return true;
}

static bool add_stage_options(Binding *binding, const ProblemStage *stage, Text *options,
                              Error *error)
{
    SCOPED Text text = {0};
    vector_each (part, &stage->options) {
        ExpressionOperand value;
        text_append(&text, part->text);
        if (!part->expression)
            continue;
        if (!expression_evaluate_operand(part->expression, &binding->scope, &value, error))
            return false;
        if (value.type == OPERAND_INTEGER)
            text_printf(&text, "%" PRId64, value.integer);
        else if (value.type == OPERAND_REAL)
            text_printf(&text, "%.16e", value.real);
        else
            text_append(&text, value.word);
    }
    plan_add_options(text_view(&text), options);
    return true;
}

static bool add_stage(Binding *binding, const Stage *stage, const ProblemStage *extra,
                      ProblemPlan *plan, Text *options, Error *error)
{
    StageSizes sizes;
    if (!binding_stage_sizes(binding, stage, &sizes, error))
        return false;
    if (sizes.skipped)
        return true;
    vector_push(&plan->plan.launches, plan_launch_of(stage, &sizes));
    vector_each (argument, &extra->arguments)
        if (!add_argument(binding, argument, plan, error))
            return false;
    return add_stage_options(binding, extra, options, error);
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

bool source_mentions(const char *text, const char *name)
{
    for (const char *at = text; at && (at = strstr(at, name)); at++)
        if ((at == text || !is_name_character(at[-1])) && !is_name_character(at[strlen(name)]))
            return true;
    return false;
}

bool problem_names_tunable(const Kernel *kernel, const char *options, const Tunable *tunable)
{
    bool named =
        source_mentions(kernel->source, tunable->name) || source_mentions(options, tunable->name);
    vector_each (other, &kernel->tunables)
        vector_each (word, &other->spellings)
            named = named || source_mentions(*word, tunable->name);
    return named;
}

// A name may be pasted together, or be in a file that only the driver reads.
static bool may_hide_names(const char *text)
{
    return strstr(text, "##") || strstr(text, "include");
}

// With `options`, it leaves out those that can't matter to the compiler, so that configurations
// which differ only in their launches share one build.
static char *spell_tunables(const Kernel *kernel, const Config *config, const char *options)
{
    bool needs_all = !options || may_hide_names(kernel->source) || may_hide_names(options);
    Text text = {0};
    for (size_t i = 0; i < kernel->tunables.count; i++) {
        const Tunable *tunable = &kernel->tunables.items[i];
        // For the includes that its options lead to: see catalog/source/include_options.c.
        if (tunable->options.count)
            text_printf(&text, "#define TUNESCOPE_CHOICE_%s %d\n", tunable->name,
                        config->choice[i]);
        if (tunable->no_macro || !(needs_all || problem_names_tunable(kernel, options, tunable)))
            continue;
        text_printf(&text, "#undef %s\n#define %s ", tunable->name, tunable->name);
        tunable_append_value(tunable, config->choice[i], &text);
        text_append(&text, "\n");
    }
    return text_take(&text);
}

static bool add_work(Binding *binding, const ProblemSize *size, const ProblemProgram *program,
                     ProblemPlan *plan, Text *options, Error *error)
{
    vector_each (buffer, &size->buffers) {
        vector_push(&plan->memory.memories, buffer->memory);
        if (!problem_buffer_bytes(binding, buffer, &vector_last(&plan->memory.memories)->bytes,
                                  error))
            return false;
    }
    for (size_t i = 0; i < program->stages.count; i++)
        if (!add_stage(binding, &program->kernel->stages.items[i], &program->stages.items[i], plan,
                       options, error))
            return false;
    return (plan->plan.launches.count && !vector_last(&plan->plan.launches)->prepares) ||
           error_set(error, ERROR_INPUT, "'when' leaves out every timed stage");
}

bool problem_plan_make(const ProblemSize *size, const ProblemProgram *program, const Device *device,
                       const Config *config, ProblemPlan *plan, Error *error)
{
    const Kernel *kernel = program == &size->problem->program ? &size->kernel : &size->reference;
    Binding binding;
    SCOPED Text options = {0};
    *plan = (ProblemPlan){0};
    binding_init(&binding, kernel, NULL, device, config);
    plan_add_options(kernel->options, &options);
    if (!add_work(&binding, size, program, plan, &options, error)) {
        problem_plan_free(plan);
        return false;
    }
    plan_add_tunable_options(kernel, config, &options);
    plan->plan.kernel = xstrdup(kernel->name);
    plan->plan.options = text_take(&options);
    plan->plan.constants = spell_tunables(kernel, config, NULL);
    SCOPED char *needed = spell_tunables(kernel, config, plan->plan.options);
    plan->plan.program = xasprintf("%s%s", needed, kernel->source);
    return true;
}

void problem_plan_free(ProblemPlan *plan)
{
    plan_free(&plan->plan);
    memory_plan_free(&plan->memory);
}

void problem_launch_add_sizes(const Launch *launch, cJSON *object)
{
    size_t dimensions = (size_t)launch->dimensions;
    json_add_integers(object, "global", launch->global, dimensions);
    if (launch->local[0])
        json_add_integers(object, "local", launch->local, dimensions);
    else
        cJSON_AddNullToObject(object, "local");
    json_add_integers(object, "offset", launch->offset, dimensions);
}
