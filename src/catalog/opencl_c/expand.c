// Expands macros. Text that uses undecided ones is expanded in every way that it could be.
#include "catalog/opencl_c/expander.h"

#include <string.h>

// Returns whether any is left.
static bool drop_finished(Expander *expander)
{
    for (; expander->replacements.count; expander->replacements.count--) {
        Replacement *top = vector_last(&expander->replacements);
        if (top->position < top->tokens.count && !expander->preprocessor->stopped)
            return true;
        top->symbol->expanding = false;
        vector_free(&top->tokens);
    }
    return false;
}

static bool reads_files(const Expander *expander)
{
    return expander->input == &expander->preprocessor->pending;
}

static SourceToken next_token(Expander *expander)
{
    SourceToken token = {0};
    if (drop_finished(expander)) {
        Replacement *top = vector_last(&expander->replacements);
        token = top->tokens.items[top->position++];
    } else if (expander->position < expander->input->count ||
               (reads_files(expander) && preprocessor_read(expander->preprocessor))) {
        token = expander->input->items[expander->position++];
    }
    token.never_expands |= token.type == TOKEN_NAME && token.symbol->expanding;
    preprocessor_spend(expander->preprocessor, 1);
    return token;
}

static bool is_at_bracket(Expander *expander)
{
    if (drop_finished(expander)) {
        const Replacement *top = vector_last(&expander->replacements);
        return top->tokens.items[top->position].sign == '(';
    }
    if (expander->position < expander->input->count)
        return expander->input->items[expander->position].sign == '(';
    return reads_files(expander) && preprocessor_is_at_bracket(expander->preprocessor);
}

static void free_arguments(MacroArguments *arguments)
{
    vector_each (argument, arguments) {
        vector_free(&argument->written);
        vector_free(&argument->expanded);
    }
    vector_free(arguments);
}

// Returns what is wrong with them, or NULL.
static const char *read_arguments(Expander *expander, const Macro *macro, MacroArguments *arguments)
{
    size_t wanted = macro->parameters.count;
    next_token(expander);
    vector_push(arguments, (MacroArgument){0});
    for (int depth = 0;;) {
        SourceToken token = next_token(expander);
        if (token.type == TOKEN_END || token_is_branch(&token))
            return token.type == TOKEN_END ? "have no end"
                                           : "hold a condition that only the driver decides";
        if ((depth += (token.sign == '(') - (token.sign == ')')) < 0)
            break;
        if (token.sign == ',' && !depth && !(macro->variadic && arguments->count == wanted))
            vector_push(arguments, (MacroArgument){0});
        else
            vector_push(&vector_last(arguments)->written, token);
    }
    if (macro->variadic && arguments->count + 1 == wanted)
        vector_push(arguments, (MacroArgument){0});
    bool none = arguments->count == 1 && !arguments->items[0].written.count;
    return arguments->count == wanted || (none && !wanted) ? NULL : "are too many or too few";
}

// _Pragma("unroll") says no more than #pragma would.
static void skip_pragma(Expander *expander, const SourceToken *name)
{
    SCOPED_WITH(free_arguments) MacroArguments arguments = {0};
    SCOPED Text text = {0};
    if (!read_arguments(expander, &(Macro){.parameters.count = 1}, &arguments)) {
        const SourceTokens *tokens = expander_expand_argument(expander, arguments.items, name);
        tokens_append_text(tokens->items, tokens->count == 1, &text);
    }
    const char *said = text_view(&text);
    preprocessor_spend(expander->preprocessor, text.length);
    if (!strstr(said, "unroll") && !strstr(said, "OPENCL") && !strstr(said, "loop") &&
        !strstr(said, "diagnostic") && !strstr(said, " fp "))
        preprocessor_doubt(expander->preprocessor, name, "it has _Pragma(%.60s)", said);
}

static void answer_defined(Expander *expander, SourceToken *token)
{
    bool bracketed = is_at_bracket(expander) && next_token(expander).sign;
    SourceToken name = next_token(expander);
    if (name.type != TOKEN_NAME || (bracketed && next_token(expander).sign != ')')) {
        preprocessor_doubt(expander->preprocessor, token, "`defined` has no name");
        return;
    }
    const Macro *macro = macro_choose(name.symbol, expander->choices);
    bool always = !macro && token_is(&name, "__OPENCL_VERSION__");
    name.symbol->tested |= !macro;
    expander->preprocessor->just_tested = name.symbol;
    if (!macro && !always && condition_depends_on_driver(name.symbol))
        *token = name;
    else
        expander_respell(expander->preprocessor,
                         always || (macro && macro->kind != MACRO_UNDEFINED) ? "1" : "0", token);
}

// Returns whether the name stays, perhaps changed.
static bool expand_reserved(Expander *expander, SourceToken *name)
{
    const char *text = name->symbol->text;
    if (token_is(name, "_Pragma") && is_at_bracket(expander)) {
        skip_pragma(expander, name);
        return false;
    }
    if (token_is(name, "__VA_OPT__"))
        preprocessor_doubt(expander->preprocessor, name, "it has __VA_OPT__");
    // These only ever make names unique.
    name->from_driver =
        !token_is(name, "__LINE__") && !token_is(name, "__COUNTER__") &&
        (*text != '_' || text_ends_with(text, "__") || text_starts_with(text, "__opencl_"));
    return true;
}

// Returns whether the name stays.
static bool expand_name(Expander *expander, SourceToken *name)
{
    Preprocessor *preprocessor = expander->preprocessor;
    if (expander->in_condition && token_is(name, "defined")) {
        answer_defined(expander, name);
        return true;
    }
    const Macro *macro = name->never_expands ? NULL : macro_choose(name->symbol, expander->choices);
    if (!macro)
        return name->symbol->builtin.kind != BUILTIN_MACRO || name->never_expands ||
               expand_reserved(expander, name);
    if (macro->kind == MACRO_UNDEFINED ||
        (macro->kind == MACRO_FUNCTION && !is_at_bracket(expander)))
        return true;
    SCOPED_WITH(free_arguments) MacroArguments arguments = {0};
    bool outer = preprocessor->in_invocation;
    preprocessor->in_invocation = true;
    const char *fault =
        macro->kind == MACRO_FUNCTION ? read_arguments(expander, macro, &arguments) : NULL;
    preprocessor->in_invocation = outer;
    if (fault) {
        preprocessor_doubt(preprocessor, name, "the arguments of %.60s %s", name->symbol->text,
                           fault);
        return true;
    }
    SourceTokens tokens = expander_substitute(expander, name, macro, &arguments);
    vector_push(&expander->replacements, (Replacement){name->symbol, tokens});
    name->symbol->expanding = true;
    return false;
}

// Reads the input up to `end`, and further if a macro's arguments lie there.
static void expand_until(Expander *expander, size_t end, SourceTokens *output)
{
    while (drop_finished(expander) ||
           (expander->position < end && !expander->preprocessor->stopped)) {
        SourceToken token = next_token(expander);
        if (token.type != TOKEN_NAME || expand_name(expander, &token))
            vector_push(output, token);
    }
}

static void expand_all(Expander expander, SourceTokens *output)
{
    expand_until(&expander, expander.input->count, output);
    vector_free(&expander.replacements);
}

const SourceTokens *expander_expand_argument(const Expander *expander, MacroArgument *argument,
                                             const SourceToken *name)
{
    if (expander->depth == DEEPEST_SOURCE_NESTING)
        preprocessor_doubt(expander->preprocessor, name, "its macros nest too deeply");
    else if (!argument->is_expanded)
        expand_all((Expander){expander->preprocessor, expander->choices, &argument->written,
                              .depth = expander->depth + 1},
                   &argument->expanded);
    argument->is_expanded = true;
    return &argument->expanded;
}

void macros_expand_line(Preprocessor *preprocessor, const SourceToken *line, size_t count,
                        MacroChoices *choices, SourceTokens *output)
{
    const SourceTokens input = {(SourceToken *)line, count};
    expand_all((Expander){preprocessor, choices, &input, .in_condition = true}, output);
}

// Each way starts at the same token, and must end at the same one too.
static void expand_each_way(Expander *expander, size_t start, size_t first_output)
{
    Preprocessor *preprocessor = expander->preprocessor;
    SourceTokens *output = &preprocessor->output;
    const SourceToken *place = &preprocessor->pending.items[start];
    SourceToken mark = {macro_decider(expander->choices), place->line, place->file};
    for (size_t end = expander->position, ways = 0; !preprocessor->stopped;) {
        if (ways == 0)
            output->count = first_output, expander->choices->count = 0;
        mark.type = ways++ ? TOKEN_NEXT_BRANCH : TOKEN_FIRST_BRANCH;
        vector_push(output, mark);
        expander->position = start;
        expand_until(expander, end, output);
        if (ways > MOST_MACRO_CHOICES) {
            preprocessor_doubt(preprocessor, &mark, "its macros could expand in more than %d ways",
                               MOST_MACRO_CHOICES);
            break;
        }
        if (expander->position > end)
            end = expander->position, ways = 0;
        else if (!macro_next_choices(expander->choices))
            break;
    }
    mark.type = TOKEN_END_BRANCHES;
    vector_push(output, mark);
    expander->choices->count = 0;
}

void macros_expand_files(Preprocessor *preprocessor)
{
    SCOPED MacroChoices choices = {0};
    SourceTokens *pending = &preprocessor->pending;
    Expander expander = {preprocessor, &choices, pending};
    while (!preprocessor->stopped) {
        if (expander.position == pending->count)
            expander.position = pending->count = 0;
        if (!pending->count && !preprocessor_read(preprocessor))
            break;
        size_t start = expander.position, first_output = preprocessor->output.count;
        expand_until(&expander, start + 1, &preprocessor->output);
        if (choices.count)
            expand_each_way(&expander, start, first_output);
    }
    vector_free(&expander.replacements);
}
