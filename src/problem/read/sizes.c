// A problem's sizes: their variables, and what must hold between their buffers.
#include "problem/read/reader.h"

#include "base/hash.h"
#include "catalog/binding.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_SIZES = 256 };

bool reader_evaluate(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                     ScalarValue *value)
{
    const Document *document = reader->document;
    if (reader_constant(item, value))
        return true;
    Expression *expression = NULL;
    if (!manifest_expression(&reader->manifest, item, &expression))
        return false;
    Binding binding;
    ExpressionOperand result = {0};
    binding_init(&binding, &size->kernel, NULL, NULL, &(Config){0});
    bool ok = !kernel_tunables_in(&size->kernel, expression) ||
              error_set(document->error, ERROR_INPUT,
                        "it can't depend on a tunable, since every configuration gets the same "
                        "data; only a scratch buffer's count may");
    ok = ok && expression_evaluate_operand(expression, &binding.scope, &result, document->error) &&
         (result.type != OPERAND_WORD ||
          error_set(document->error, ERROR_INPUT, "expected a number"));
    expression_free(expression);
    *value = result.type == OPERAND_INTEGER ? (ScalarValue)result.integer : result.real;
    return ok || document_locate(document, item);
}

// A string is an expression of numbers alone: "1 << 20".
static bool read_variable(const Document *document, const cJSON *item, bool has_point,
                          ExpressionOperand *value)
{
    if (cJSON_IsNumber(item) && isfinite(item->valuedouble)) {
        *value = json_is_integer(item) && !has_point
                     ? (ExpressionOperand){.integer = (int64_t)item->valuedouble}
                     : (ExpressionOperand){OPERAND_REAL, .real = item->valuedouble};
        return true;
    }
    if (!cJSON_IsString(item))
        return document_fail(document, item, "expected a number");
    Binding binding;
    binding_init(&binding, &(Kernel){.is_problem = true}, NULL, NULL, NULL);
    Expression *expression =
        expression_parse_for_problem(item->valuestring, &(Names){0}, document->error);
    bool ok = expression &&
              expression_evaluate_operand(expression, &binding.scope, value, document->error) &&
              (value->type != OPERAND_WORD ||
               error_set(document->error, ERROR_INPUT, "expected a number"));
    expression_free(expression);
    return ok || document_locate(document, item);
}

static bool read_variables(ProblemReader *reader, const cJSON *item, ProblemSize *size)
{
    const Document *document = reader->document;
    const Strings *names = &reader->problem->variables;
    if (!document_expect(document, item, cJSON_Object))
        return false;
    json_each (member, item)
        if (!strings_contain(names, member->string) || json_get(item, member->string) != member)
            return document_fail(document, member,
                                 "every size must have the first one's variables, once each");
    // Finding a number's text reads all before it, so that starts at the size.
    cJSON unnamed = {.type = cJSON_Object, .child = item ? item->child : NULL};
    Document own = {.text = item ? document_text_of(document, item) : "", .root = &unnamed};
    vector_each (name, names) {
        vector_push(&size->variables, (ExpressionOperand){0});
        if (!document_require(document, item, *name, cJSON_Number | cJSON_String) ||
            !read_variable(document, json_get(item, *name),
                           document_has_point(&own, json_get(item, *name)),
                           vector_last(&size->variables)))
            return false;
    }
    return true;
}

static bool is_used(const ProblemSize *size, size_t buffer, bool by_prepare)
{
    const ProblemProgram *program = &size->problem->program;
    for (size_t i = 0; i < program->stages.count; i++)
        vector_each (each, &program->stages.items[i].arguments)
            if (program->kernel->stages.items[i].prepares == by_prepare &&
                each->argument.kind == ARGUMENT_MEMORY &&
                (each->argument.position == buffer ||
                 size->buffers.items[each->argument.position].memory.parent == (int64_t)buffer))
                return true;
    return false;
}

static bool check_buffer(ProblemReader *reader, const ProblemSize *size, size_t position,
                         const cJSON *item)
{
    const Document *document = reader->document;
    const Memory *memory = &size->buffers.items[position].memory;
    if (role_is_output(memory->role) && !is_used(size, position, false))
        return document_fail(document, item, "no stage takes this output");
    // Otherwise a configuration could move its work out of the timed stages.
    if (role_is_output(memory->role) && is_used(size, position, true))
        return document_fail(document, item,
                             "a prepare stage isn't timed, so it can't take an output");
    if (memory->parent == NO_PARENT)
        return true;
    const ProblemBuffer *parent = &size->buffers.items[memory->parent];
    if (parent->count || parent->memory.parent != NO_PARENT || parent->memory.image.width)
        return document_fail(document, item, "a view must be of a buffer with a fixed size");
    return memory->offset + memory->bytes <= parent->memory.bytes ||
           document_fail(document, item, "it ends at byte %" PRId64 ", but %s has %" PRId64,
                         memory->offset + memory->bytes, parent->memory.name, parent->memory.bytes);
}

static bool read_buffers(ProblemReader *reader, ProblemSize *size, uint64_t *hash)
{
    const cJSON *buffers = json_get(reader->document->root, "buffers");
    json_each (item, buffers) {
        uint64_t own = HASH_START;
        if (!reader_buffer(reader, size, item, &own))
            return false;
        *hash += own;
    }
    size_t position = 0;
    bool has_output = false;
    json_each (item, buffers) {
        const Memory *memory = &size->buffers.items[position].memory;
        if (!check_buffer(reader, size, position++, item))
            return false;
        has_output |= role_is_output(memory->role);
        if (memory->role != ROLE_SCRATCH && memory->parent == NO_PARENT)
            size->bytes += (double)memory->bytes * (memory->role == ROLE_INPUT_OUTPUT ? 2 : 1);
    }
    return has_output || reader->problem->untunable ||
           document_fail(
               reader->document, buffers,
               "no buffer has the role output or input_output, so nothing could be verified");
}

static bool read_cost(ProblemReader *reader, const ProblemSize *size, const char *field,
                      double *cost)
{
    const cJSON *item = json_get(reader->document->root, field);
    ScalarValue value = *cost;
    if (item && !reader_evaluate(reader, size, item, &value))
        return false;
    *cost = (double)value;
    return (*cost >= 0 && isfinite(*cost)) ||
           document_fail(reader->document, item, "it comes to %g", *cost);
}

// `item` is NULL for a problem without sizes.
static bool read_size(ProblemReader *reader, const cJSON *item)
{
    Problem *problem = reader->problem;
    if (problem->sizes.count == MOST_SIZES)
        return document_fail(reader->document, item, "more than %d sizes", MOST_SIZES);
    vector_each (other, &problem->sizes)
        if (strcmp(other->name, item->string) == 0)
            return document_fail(reader->document, item, "the size is given twice");
    if (item && !*item->string)
        return document_fail(reader->document, item, "a size needs a name");
    vector_push(&problem->sizes,
                (ProblemSize){problem, xstrdup(item ? item->string : problem->name)});
    ProblemSize *size = vector_last(&problem->sizes);
    if (!read_variables(reader, item, size))
        return false;
    size->kernel = *problem->program.kernel;
    size->reference = problem->reference.kernel ? *problem->reference.kernel : (Kernel){0};
    size->kernel.given = size->reference.given = size->variables.items;
    reader_name_size(size);
    uint64_t hash = reader->hash;
    if (read_buffers(reader, size, &hash) && read_cost(reader, size, "flops", &size->flops) &&
        read_cost(reader, size, "bytes", &size->bytes)) {
        reader_take_fingerprint(reader, size, hash);
        return true;
    }
    Error *error = reader->document->error, cause = *error;
    return problem->sizes.count > 1 &&
           error_set(error, cause.code, "%s (for the size %s)", cause.message, size->name);
}

bool reader_sizes(ProblemReader *reader)
{
    const cJSON *sizes = json_get(reader->document->root, "sizes");
    reader->manifest.kernel = reader->problem->program.kernel;
    json_each (item, sizes)
        if (!read_size(reader, item))
            return false;
    return sizes || read_size(reader, NULL);
}
