#include "problem/export/winner_code.h"

#include "catalog/expression/c_code.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const ExportedWinner *winner;
    CTranslation translation;
    Text *text;
    Error *error;
    bool failed;
} WinnerWriter;

OperandType winner_code_variable_type(const Problem *problem, size_t variable)
{
    OperandType type = OPERAND_INTEGER;
    vector_each (size, &problem->sizes)
        if (size->variables.items[variable].type > type)
            type = size->variables.items[variable].type;
    return type;
}

// Nothing is written for a NULL expression.
static void write_code(WinnerWriter *writer, const char *before, const Expression *expression,
                       CodeUse use, const char *after)
{
    CCode code;
    if (!expression ||
        (writer->failed = writer->failed || !expression_to_c(expression, &writer->translation, use,
                                                             &code, writer->error)))
        return;
    text_printf(writer->text, "%s%s%s", before, code.text, after);
    free(code.text);
}

static void write_word(WinnerWriter *writer, const char *before, const char *word,
                       const char *after)
{
    text_append(writer->text, before);
    operand_append_c((ExpressionOperand){OPERAND_WORD, .word = word}, writer->text);
    text_append(writer->text, after);
}

static void write_size(WinnerWriter *writer, const char *member, size_t position,
                       const Expression *expression, int least)
{
    SCOPED char *before = xasprintf("        stage->%s[%zu] = tsx_size(", member, position),
                *after = xasprintf(", %d, &ok);\n", least);
    write_code(writer, before, expression, AS_INTEGER, after);
}

#define TO_OPTIONS "(launch->other_options, sizeof launch->other_options, "

static void write_options(WinnerWriter *writer, const ProblemStage *stage)
{
    static const char *const functions[] = {"tsx_append_integer", "tsx_append_real", "tsx_append"};
    if (stage->options.count)
        text_append(writer->text, "        tsx_append" TO_OPTIONS
                                  "*launch->other_options ? \" \" : \"\", &ok);\n");
    vector_each (part, &stage->options) {
        write_word(writer, "        tsx_append" TO_OPTIONS, part->text, ", &ok);\n");
        CCode code;
        if (!part->expression ||
            (writer->failed =
                 writer->failed || !expression_to_c(part->expression, &writer->translation,
                                                    AS_VALUE, &code, writer->error)))
            continue;
        text_printf(writer->text, "        %s" TO_OPTIONS "%s, &ok);\n", functions[code.type],
                    code.text);
        free(code.text);
    }
}

// Another device is only known to allow what its winner uses.
static void find_limits(const ExportedWinner *winner, int64_t *items, int64_t *local_bytes)
{
    *items = winner->knows_device ? winner->device->max_work_group_size : 1;
    *local_bytes = winner->knows_device ? winner->device->local_memory_bytes : 0;
    vector_each (launch, &winner->plan.plan.launches) {
        int64_t used = launch->local_memory, group = 1;
        vector_each (argument, &winner->plan.memory.arguments)
            used += argument->kind == ARGUMENT_LOCAL &&
                            &winner->plan.plan.launches.items[argument->launch] == launch
                        ? argument->bytes
                        : 0;
        for (int i = 0; i < launch->dimensions; i++)
            group *= launch->local[i];
        *items = group > *items ? group : *items;
        *local_bytes = used > *local_bytes ? used : *local_bytes;
    }
}

static void write_stage(WinnerWriter *writer, const Stage *stage, const ProblemStage *extra,
                        const char *name)
{
    Text *text = writer->text;
    int64_t most_items, most_bytes;
    find_limits(writer->winner, &most_items, &most_bytes);
    text_append(text, "    ");
    write_code(writer, "if (", stage->when, AS_TRUTH, ") ");
    text_printf(text, "{\n        %s_stage *stage = &launch->stages[launch->stage_count++];\n",
                name);
    write_word(writer, "        stage->entry = ", stage->entry, ";\n");
    text_printf(text, "        stage->prepares = %d;\n        stage->dimensions = %d;\n",
                stage->prepares, stage->dimensions);
    for (size_t i = 0; i < (size_t)stage->dimensions; i++) {
        write_size(writer, "global", i, stage->global[i], 1);
        write_size(writer, "local", i, stage->local[i], 0);
        write_size(writer, "offset", i, stage->offset[i], 0);
    }
    text_printf(text,
                "        if (!tsx_finish_sizes(%d, stage->global, stage->local, %d, %" PRId64
                "))\n            return 0;\n",
                stage->dimensions, !stage->exact_global, most_items);
    SCOPED Text sum = {0};
    for (size_t i = 0; i < extra->arguments.count; i++) {
        if (!extra->arguments.items[i].local_bytes)
            continue;
        write_size(writer, "local_bytes", i, extra->arguments.items[i].local_bytes, 0);
        // OpenCL refuses a size of 0.
        text_printf(text, "        stage->local_bytes[%zu] += !stage->local_bytes[%zu];\n", i, i);
        text_printf(&sum, " + stage->local_bytes[%zu]", i);
    }
    if (sum.length || stage->local_memory) {
        text_printf(text, "        if (0%s", text_view(&sum));
        write_code(writer, " + tsx_size(", stage->local_memory, AS_INTEGER, ", 0, &ok)");
        text_printf(text, " > %" PRId64 "u)\n            return 0;\n", most_bytes);
    }
    write_options(writer, extra);
    text_append(text, "    }\n");
}

static void write_configuration(WinnerWriter *writer)
{
    const ExportedWinner *winner = writer->winner;
    const Kernel *kernel = &winner->size->kernel;
    write_word(writer, "    launch->device = ", winner->device->name, ";\n");
    write_word(writer, "    launch->size = ", winner->size->name, ";\n");
    text_printf(writer->text, "    launch->time_us = %.6g;\n",
                isfinite(winner->winner.time_us) ? winner->winner.time_us : 0);
    write_word(writer, "    launch->defines = ", winner->plan.plan.constants, ";\n");
    text_printf(writer->text, "    launch->tunable_count = %zu;\n", kernel->tunables.count);
    for (size_t i = 0; i < kernel->tunables.count; i++) {
        SCOPED Text value = {0};
        tunable_append_value(&kernel->tunables.items[i], winner->winner.config.choice[i], &value);
        text_printf(writer->text,
                    "    launch->tunables[%zu].name = \"%s\";\n    launch->tunables[%zu]", i,
                    kernel->tunables.items[i].name, i);
        write_word(writer, ".text = ", text_view(&value), ";\n");
        text_printf(writer->text, "    launch->tunables[%zu].number = %.17g;\n", i,
                    operand_real(config_operand(kernel, &winner->winner.config, i)));
    }
}

static void write_body(WinnerWriter *writer, const char *name)
{
    const ExportedWinner *winner = writer->winner;
    const Kernel *kernel = &winner->size->kernel;
    vector_each (constraint, &kernel->constraints)
        if (expression_varies(constraint->requirement, &writer->translation))
            write_code(writer, "    if (!", constraint->requirement, AS_TRUTH,
                       ")\n        return 0;\n");
    write_configuration(writer);
    vector_each (buffer, &winner->size->buffers) {
        if (!buffer->count)
            continue;
        SCOPED char *after =
            xasprintf(", 0, &ok) * %zu;\n", vector_type_bytes(buffer->memory.rule.type));
        write_word(writer, "    launch->buffers[launch->buffer_count].name = ", buffer->memory.name,
                   ";\n");
        write_code(writer, "    launch->buffers[launch->buffer_count++].bytes = tsx_size(",
                   buffer->count, AS_INTEGER, after);
    }
    SCOPED Text first = {0}, last = {0};
    plan_add_options(kernel->options, &first);
    if (first.length)
        write_word(writer, "    tsx_append" TO_OPTIONS, first.data, ", &ok);\n");
    for (size_t i = 0; i < kernel->stages.count; i++)
        write_stage(writer, &kernel->stages.items[i],
                    &winner->size->problem->program.stages.items[i], name);
    plan_add_tunable_options(kernel, &winner->winner.config, &last);
    if (last.length)
        write_word(writer, "    tsx_append" TO_OPTIONS "\" \", &ok);\n    tsx_append" TO_OPTIONS,
                   last.data, ", &ok);\n");
    SCOPED char *macros = exported_macro_options(winner);
    text_append(writer->text,
                "    memcpy(launch->options, launch->other_options, sizeof launch->options);\n");
    SCOPED char *spaced = xasprintf(" %s", macros);
    if (*macros)
        write_word(writer, "    tsx_append(launch->options, sizeof launch->options, &", spaced,
                   "[!*launch->options], &ok);\n");
}

bool winner_code_append(const ExportedWinner *winner, const char *name, Text *text, Error *error)
{
    const Kernel *kernel = &winner->size->kernel;
    Binding binding;
    binding_init(&binding, kernel, NULL, winner->device, &winner->winner.config);
    CCode locals[MAX_LOCALS] = {0};
    WinnerWriter writer = {winner, {&binding.scope, locals, winner->knows_device}, text, error};
    for (size_t i = 0; i < kernel->values.count && !writer.failed; i++) {
        const Expression *expression = kernel->values.items[i].expression;
        size_t position = kernel->tunables.count + i;
        if (!expression)
            locals[position] = (CCode){xasprintf("%s_", kernel->local_names.items[position]),
                                       winner_code_variable_type(winner->size->problem, i)};
        else if (expression_varies(expression, &writer.translation))
            writer.failed = !expression_to_c(expression, &writer.translation, AS_VALUE,
                                             &locals[position], error);
    }
    write_body(&writer, name);
    for (size_t i = 0; i < MAX_LOCALS; i++)
        free(locals[i].text);
    return !writer.failed;
}
