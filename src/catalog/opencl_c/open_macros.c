#include "catalog/opencl_c/open_macros.h"

#include "catalog/opencl_c/preprocessor.h"

typedef enum { NAME_UNSEEN, NAME_USED, NAME_USED_AS_TYPE, NAME_DECLARED } NameState;

static bool is_plain_name(const SourceToken *token)
{
    BuiltinKind kind = token->symbol->builtin.kind;
    return token->type == TOKEN_NAME && (kind == BUILTIN_NONE || kind == BUILTIN_FUNCTION);
}

// No expression has two names in a row, or `NAME * name` after a qualifier or at its start.
static bool is_type(const SourceToken *token, const SourceToken *end, const NameState *states)
{
    if (token->symbol->builtin.kind == BUILTIN_TYPE ||
        states[token->symbol->number] == NAME_USED_AS_TYPE)
        return true;
    if (!is_plain_name(token) || token + 1 == end)
        return false;
    const SourceToken *before = token - 1;
    return (token[1].type == TOKEN_NAME && token[1].symbol->builtin.kind != BUILTIN_KEYWORD) ||
           (token[1].sign == '*' &&
            (before->symbol->builtin.kind == BUILTIN_QUALIFIER || token_is(before, "struct")));
}

// Follows declarations just far enough to tell a declared name from one that is only used.
static void classify(const SourceTokens *code, NameState *states)
{
    const SourceToken *end = code->items + code->count;
    SCOPED VECTOR(int) declaring = {0}; // the depths at which a comma starts another declarator
    bool expects_name = false;
    int depth = 0;
    for (const SourceToken *token = code->items + 1; token < end; token++) {
        NameState *state = &states[token->symbol->number];
        bool is_tag = token_is(token - 1, "struct") || token_is(token - 1, "union") ||
                      token_is(token - 1, "enum") || token_is(token - 1, "goto");
        bool opens_enum =
            token->sign == '{' && (token_is(token - 1, "enum") ||
                                   (token - code->items > 1 && token_is(token - 2, "enum")));
        depth += token_nesting(token);
        while (declaring.count && *vector_last(&declaring) > depth - (token->sign == ';'))
            declaring.count--;
        if (is_type(token, end, states) || opens_enum) {
            if (is_plain_name(token))
                *state = is_tag || *state == NAME_DECLARED ? NAME_DECLARED : NAME_USED_AS_TYPE;
            vector_push(&declaring, depth);
            expects_name = true;
        } else if (is_plain_name(token)) {
            if (expects_name || is_tag)
                *state = NAME_DECLARED;
            else if (!*state && token[-1].sign != '.' && !token_is(token - 1, "->") &&
                     (token + 1 == end || token[1].sign != '(') &&
                     !token_is(token - (token - code->items > 2 ? 3 : 0), "__attribute__"))
                *state = NAME_USED;
            expects_name = false;
        } else if (token->sign != '*' && token->symbol->builtin.kind != BUILTIN_QUALIFIER) {
            expects_name =
                token->sign == ',' && declaring.count && *vector_last(&declaring) == depth;
        }
    }
}

void open_macros_find(const Symbols *symbols, const SourceTokens *code, OpenMacros *macros)
{
    SCOPED NameState *states = xcalloc(symbols->all.count, sizeof *states);
    classify(code, states);
    vector_each (each, &symbols->all) {
        const Symbol *symbol = *each;
        NameState state = symbol->declarations.count ? NAME_DECLARED : states[symbol->number];
        const Macro *fallback = symbol->fallback;
        OpenMacro macro = {NULL, OPEN_SWITCH};
        if (symbol->builtin.kind != BUILTIN_NONE)
            continue;
        if (fallback && fallback->kind == MACRO_OBJECT && fallback->length) {
            Text text = {0};
            tokens_append_text(fallback->body, fallback->length, &text);
            macro = (OpenMacro){NULL, OPEN_DEFAULT, text_take(&text)};
        } else if (state == NAME_USED || state == NAME_USED_AS_TYPE) {
            macro.kind = state == NAME_USED ? OPEN_NUMBER : OPEN_TYPE;
        } else if (symbol->was_macro || (!symbol->tested && !symbol->tested_for_value)) {
            continue;
        } else if (!symbol->tested) {
            macro.kind = OPEN_CONDITION;
        }
        macro.name = xstrdup(symbol->text);
        vector_push(macros, macro);
    }
}
