// The winners as a C header. Users' text reaches it only in string literals, or as the letters and
// digits of a name.
#include "problem/export/export.h"

#include "base/embedded.h"
#include "catalog/expression/c_code.h"
#include "problem/export/winner_code.h"

#include <ctype.h>
#include <string.h>

enum { ROOM_FOR_A_VALUE = 256 };

// The parts of one problem's text that the template marks as @NAME@ and so on.
typedef struct {
    Text name, parameters, winners, choices;
    size_t room; // for options
} LookupParts;

static void lookup_parts_free(LookupParts *parts)
{
    text_free(&parts->name);
    text_free(&parts->parameters);
    text_free(&parts->winners);
    text_free(&parts->choices);
}

static void choose_name(const Problem *problem, Map *taken, Text *name)
{
    text_append(name, isalpha((unsigned char)*problem->name) ? "" : "problem_");
    for (const char *at = problem->name; *at; at++)
        text_append_bytes(name, isalnum((unsigned char)*at) && !(*at & 0x80) ? at : "_", 1);
    size_t length = name->length;
    for (int number = 2; !map_add(taken, name->data, NULL); number++) {
        name->length = length;
        text_printf(name, "_%d", number);
    }
}

static void append_choice(const ExportedWinner *winner, size_t number, LookupParts *parts)
{
    const Problem *problem = winner->size->problem;
    Text *text = &parts->choices;
    SCOPED Text arguments = {0};
    text_append(text, "    distance = 1");
    for (size_t i = 0; i < problem->variables.count; i++) {
        const char *name = problem->variables.items[i];
        ExpressionOperand value = winner->size->variables.items[i];
        bool word = winner_code_variable_type(problem, i) == OPERAND_WORD;
        text_printf(&arguments, "%s_, ", name);
        text_printf(text, word ? " * (strcmp(%s_, " : " * tsx_distance((double)%s_, (double)",
                    name);
        operand_append_c(
            word && !value.word ? (ExpressionOperand){OPERAND_WORD, .word = ""} : value, text);
        text_append(text, word ? ") ? 1e9 : 1)" : ")");
    }
    text_append(text, ";\n    if ((nearest < 1 || distance < nearest) && tsx_is_device(device, ");
    operand_append_c((ExpressionOperand){OPERAND_WORD, .word = winner->device->name}, text);
    text_printf(text,
                ") &&\n        %s_winner_%zu(%s&tried)) {\n        *launch = tried;\n"
                "        launch->exact = distance <= 1;\n        nearest = distance;\n    }\n",
                parts->name.data, number, text_view(&arguments));
}

static bool append_winner(const ExportedWinner *winner, size_t number, LookupParts *parts,
                          Error *error)
{
    const Problem *problem = winner->size->problem;
    const char *name = parts->name.data, *parameters = text_view(&parts->parameters);
    Text *text = &parts->winners;
    text_printf(text,
                "static inline int %s_winner_%zu(%s%s%s_launch *launch)\n{\n    int ok = 1;\n",
                name, number, *parameters ? parameters + 2 : "", *parameters ? ", " : "", name);
    vector_each (variable, &problem->variables)
        text_printf(text, "    (void)%s_;\n", *variable);
    text_append(text, "    memset(launch, 0, sizeof *launch);\n");
    if (!winner_code_append(winner, name, text, error))
        return error_prefix(error, "%s", problem->path);
    text_append(text, "    return ok;\n}\n\n");
    append_choice(winner, number, parts);
    SCOPED char *macros = exported_macro_options(winner);
    size_t room = strlen(winner->plan.plan.options) + strlen(macros) + ROOM_FOR_A_VALUE;
    vector_each (stage, &problem->program.stages)
        vector_each (part, &stage->options)
            room += strlen(part->text) + ROOM_FOR_A_VALUE;
    parts->room = room > parts->room ? room : parts->room;
    return true;
}

static void fill_template(const ProblemSize *size, const LookupParts *parts, Text *text)
{
    size_t arguments = 0, buffers = 0;
    vector_each (stage, &size->problem->program.stages)
        arguments = stage->arguments.count > arguments ? stage->arguments.count : arguments;
    vector_each (buffer, &size->buffers)
        buffers += buffer->count != NULL;
    const struct {
        const char *mark;
        const Text *text;
        size_t count; // of an array, which C doesn't allow to be empty
    } marks[] = {
        {"NAME", &parts->name},
        {"PARAMETERS", &parts->parameters},
        {"WINNERS", &parts->winners},
        {"CHOICES", &parts->choices},
        {"ROOM", NULL, parts->room},
        {"ARGUMENTS", NULL, arguments},
        {"BUFFERS", NULL, buffers},
        {"TUNABLES", NULL, size->kernel.tunables.count},
        {"STAGES", NULL, size->kernel.stages.count},
    };
    SCOPED_STRINGS Strings pieces =
        strings_split(embedded_text("kernels/templates/problem_lookup.h.in"), "@");
    for (size_t i = 0; i < pieces.count; i++) {
        size_t mark = 0;
        while (mark < COUNT_OF(marks) && !text_equal(marks[mark].mark, pieces.items[i]))
            mark++;
        if (mark == COUNT_OF(marks))
            text_append(text, pieces.items[i]);
        else if (marks[mark].text)
            text_append(text, text_view(marks[mark].text));
        else
            text_printf(text, "%zu", marks[mark].count + !marks[mark].count);
    }
}

static bool append_problem(const ProblemExport *export, const ProblemSize *size, Map *names,
                           Text *text, Error *error)
{
    static const char *const types[] = {"long long ", "double ", "const char *"};
    const Problem *problem = size->problem;
    SCOPED_WITH(lookup_parts_free) LookupParts parts = {0};
    choose_name(problem, names, &parts.name);
    // The underscore keeps a name such as `class` or `N` from meaning something to the compiler.
    for (size_t i = 0; i < problem->variables.count; i++)
        text_printf(&parts.parameters, ", %s%s_", types[winner_code_variable_type(problem, i)],
                    problem->variables.items[i]);
    size_t number = 0;
    vector_each (winner, &export->winners)
        if (winner->size->problem == problem && !append_winner(winner, ++number, &parts, error))
            return false;
    fill_template(size, &parts, text);
    return true;
}

bool problem_export_header(const ProblemExport *export, Text *text, Error *error)
{
    SCOPED_WITH(map_free) Map seen = {0}, names = {0};
    text_append(text, embedded_text("kernels/templates/problem_export.h.in"));
    vector_each (winner, &export->winners)
        if (map_add_integer(&seen, (uintptr_t)winner->size->problem, NULL) &&
            !append_problem(export, winner->size, &names, text, error))
            return false;
    return true;
}
