#include "problem/problem.h"

#include <string.h>

static const char *const roles[] = {"input", "output", "input_output", "scratch"};
static const char *const verifications[] = {"file", "constant", "reference", "default"};
const Names role_names = NAMES("role", roles);
const Names verification_names = NAMES("verification", verifications);

static void stage_free(ProblemStage *stage)
{
    vector_each (argument, &stage->arguments) {
        vector_each (scalar, &argument->computed)
            expression_free(scalar->expression);
        vector_free(&argument->computed);
        text_free(&argument->bytes);
        expression_free(argument->local_bytes);
    }
    vector_each (part, &stage->options) {
        free(part->text);
        expression_free(part->expression);
    }
    free(stage->place);
    vector_free(&stage->arguments);
    vector_free(&stage->options);
}

static void program_free(ProblemProgram *program)
{
    vector_each (stage, &program->stages)
        stage_free(stage);
    vector_free(&program->stages);
    if (program->borrows_source)
        program->kernel->source = NULL;
    kernel_free(program->kernel);
}

static void size_free(ProblemSize *size)
{
    vector_each (buffer, &size->buffers) {
        free(buffer->place);
        expression_free(buffer->count);
        free(buffer->first.path);
        free(buffer->expected.path);
    }
    vector_free(&size->buffers);
    vector_free(&size->variables);
    free(size->known_default);
    free(size->name);
    free(size->spec);
    free(size->key);
}

void problem_free(Problem *problem)
{
    if (!problem)
        return;
    vector_each (size, &problem->sizes)
        size_free(size);
    vector_free(&problem->sizes);
    program_free(&problem->program);
    program_free(&problem->reference);
    strings_free(&problem->variables);
    strings_free(&problem->files);
    cJSON_Delete(problem->captured);
    free(problem->name);
    free(problem->path);
    free(problem->summary);
    free(problem->untunable);
    free(problem);
}

static Verification verification_of(const ProblemSize *size, const ProblemBuffer *output)
{
    return output->expected.kind == DATA_FILE       ? AGAINST_FILE
           : output->expected.kind == DATA_CONSTANT ? AGAINST_CONSTANT
           : size->problem->reference.kernel        ? AGAINST_REFERENCE
                                                    : AGAINST_DEFAULT;
}

Verification problem_verification(const ProblemSize *size)
{
    Verification last = AGAINST_FILE;
    vector_each (buffer, &size->buffers)
        if (role_is_output(buffer->memory.role) && verification_of(size, buffer) > last)
            last = verification_of(size, buffer);
    return last;
}

char *problem_size_summary(const ProblemSize *size)
{
    const char *rest = size->spec + strlen(size->problem->name);
    return xstrdup(rest + (*rest == ' '));
}

char *problem_entries(const ProblemProgram *program)
{
    Text entries = {0};
    vector_each (stage, &program->kernel->stages) {
        text_separate(&entries, ", ");
        text_append(&entries, stage->entry);
    }
    return text_take(&entries);
}

static char *describe_expected(const ProblemSize *size, const ProblemBuffer *output)
{
    Verification against = verification_of(size, output);
    if (against == AGAINST_FILE)
        return xasprintf("the file %s", basename(output->expected.path));
    if (against == AGAINST_CONSTANT)
        return xasprintf("the constant %Lg", output->expected.low);
    if (against == AGAINST_DEFAULT)
        return xstrdup("the default configuration");
    SCOPED char *entries = problem_entries(&size->problem->reference);
    return xasprintf("the reference kernel %s", entries);
}

char *problem_describe_verification(const ProblemSize *size)
{
    if (size->problem->captured && problem_verification(size) == AGAINST_FILE)
        return xstrdup("the bytes that the program got");
    SCOPED_STRINGS Strings parts = {0};
    vector_each (buffer, &size->buffers) {
        SCOPED char *part =
            role_is_output(buffer->memory.role) ? describe_expected(size, buffer) : NULL;
        if (part && !strings_contain(&parts, part))
            strings_add(&parts, part);
    }
    return parts.count ? strings_join(&parts, 0, " and ") : xstrdup("nothing");
}
