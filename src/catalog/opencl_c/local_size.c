// Whether a kernel's result could depend on the local size. Whatever isn't known to be harmless
// counts.
#include "catalog/opencl_c/declarations.h"

#include <string.h>

// Whether a call is sure to lead to the program's own code, which is then read too.
static bool is_defined(const ParsedSource *parsed, const Symbol *symbol)
{
    bool defined = false, replaces_none = true;
    vector_each (number, &symbol->declarations) {
        const Declaration *declaration = &parsed->declarations.items[*number];
        defined |= declaration->has_body || declaration->is_typedef;
        replaces_none &= declaration->is_certain && !declaration->is_overload;
    }
    if (builtin_may_be_extension(symbol->text))
        return defined && replaces_none;
    // A call that is left where a macro is undefined wouldn't compile, so the driver defines it.
    return defined || (symbol->was_macro && !symbol->declarations.count);
}

// `volatile float sum = 0;` in a function only keeps the compiler from rearranging arithmetic.
static bool is_private_variable(const ParsedSource *parsed, const Declaration *declaration,
                                size_t position)
{
    enum { LONGEST_DECLARATOR = 16 };
    const SourceToken *tokens = parsed->preprocessor.output.items, *at = &tokens[position];
    if (!declaration->has_body || position == declaration->start || !at[-1].sign ||
        !strchr("{};", at[-1].sign))
        return false;
    for (size_t i = position + 1; i < declaration->end && i < position + LONGEST_DECLARATOR; i++) {
        const SourceToken *token = &tokens[i];
        if (token->sign == ',' || token->sign == '*' || token->sign == '(' ||
            token_is_branch(token) || token_is(token, "typedef") ||
            (token->symbol->builtin.kind == BUILTIN_QUALIFIER && !token_is(token, "const")))
            return false;
        if (token->sign != ';' && token->sign != '=')
            continue;
        // An initial value may be followed by another variable.
        for (int depth = 0;
             i < declaration->end && i < position + 1024 && !token_is_branch(&tokens[i]); i++) {
            depth += token_nesting(&tokens[i]);
            if (!depth && (tokens[i].sign == ';' || tokens[i].sign == ','))
                return tokens[i].sign == ';';
        }
    }
    return false;
}

// NULL if the name at that position is harmless.
static const char *use_at(const ParsedSource *parsed, const Declaration *declaration,
                          size_t position)
{
    const SourceToken *token = &parsed->preprocessor.output.items[position];
    const Symbol *symbol = token->symbol;
    BuiltinInfo builtin = symbol->builtin;
    bool called = parsed->followed_by[position] & FOLLOWED_BY_ARGUMENTS;
    bool is_condition =
        position >= 2 && (token_is(token - 2, "if") || token_is(token - 2, "while"));
    // This may also be a cast.
    bool perhaps_called =
        !is_condition && parsed->followed_by[position] & FOLLOWED_BY_BRACKET_THEN_ARGUMENTS;
    if (builtin.local_size_use)
        return builtin.kind != BUILTIN_FUNCTION || called || perhaps_called ? builtin.local_size_use
                                                                            : NULL;
    if (builtin.kind == BUILTIN_QUALIFIER && strstr(symbol->text, "volatile"))
        return is_private_variable(parsed, declaration, position)
                   ? NULL
                   : "memory that work-items may share";
    if (token_is(token, "extern") &&
        (!declaration->is_function || position > declaration->start + 1))
        return "a variable from outside the program";
    // From OpenCL 2.0 on it is a qualifier, which a type follows.
    if (token_is(token, "pipe") && !parsed->followed_by[position] &&
        position + 1 < declaration->end && !token[1].sign)
        return "a pipe";
    bool known = builtin.kind != BUILTIN_NONE && builtin.kind != BUILTIN_MACRO &&
                 !symbol->declarations.count;
    bool suspect =
        called ||
        (perhaps_called && (builtin_may_be_extension(symbol->text) || symbol->declarations.count));
    if (known || !suspect || is_defined(parsed, symbol))
        return NULL;
    // A constant or a variable in brackets.
    if (!called && symbol->declarations.count &&
        !parsed->declarations.items[*symbol->declarations.items].is_function)
        return NULL;
    return "neither defined here nor a known built-in";
}

// The macro that decides whether the compiler gets the token, or NULL.
static const Symbol *decider_of(const SourceToken *tokens, size_t position)
{
    for (int depth = 0; position-- > 0;) {
        depth += (tokens[position].type == TOKEN_END_BRANCHES) -
                 (tokens[position].type == TOKEN_FIRST_BRANCH);
        if (depth < 0)
            return tokens[position].symbol;
    }
    return NULL;
}

static char *describe(const ParsedSource *parsed, size_t position, const char *use)
{
    const Preprocessor *preprocessor = &parsed->preprocessor;
    const SourceToken *token = &preprocessor->output.items[position];
    const Symbol *decider = decider_of(preprocessor->output.items, position);
    Text text = {0};
    text_printf(&text, "%s %.100s: %s (%s:%u)", decider ? "may use" : "uses", token->symbol->text,
                use, preprocessor->files.items[token->file].path, token->line);
    if (decider)
        text_printf(&text, ", depending on what the driver makes of %.100s", decider->text);
    return text_take(&text);
}

char *parsed_source_local_size_use(const ParsedSource *parsed, const char *entry)
{
    const Preprocessor *preprocessor = &parsed->preprocessor;
    if (preprocessor->doubt)
        return xasprintf("its source can't be read with certainty: %s", preprocessor->doubt);
    const Symbol *symbol = symbols_find(&preprocessor->symbols, entry);
    bool found = false;
    for (size_t i = 0; symbol && i < symbol->declarations.count; i++)
        found |= parsed->declarations.items[symbol->declarations.items[i]].has_body;
    if (!found)
        return xasprintf("no definition of %.100s was found in its source", entry);
    SCOPED DeclarationList reached = declarations_reached(parsed, symbol);
    // A certain use is the better reason, if one comes soon.
    enum { MOST_UNCERTAIN = 16 };
    const SourceToken *tokens = preprocessor->output.items;
    char *reason = NULL;
    int uncertain = 0;
    vector_each (declaration, &reached)
        for (size_t i = (*declaration)->start; i < (*declaration)->end; i++) {
            const char *use = tokens[i].type == TOKEN_NAME ? use_at(parsed, *declaration, i) : NULL;
            if (!use)
                continue;
            bool certain = !decider_of(tokens, i);
            if (certain || !reason) {
                free(reason);
                reason = describe(parsed, i, use);
            }
            if (certain || ++uncertain == MOST_UNCERTAIN)
                return reason;
        }
    return reason;
}
