#include "catalog/opencl_c/declarations.h"

// How far the current declaration has come.
typedef struct {
    int depth, braces;
    bool started, named_function, assigned, in_body;
} DeclarationState;

typedef struct {
    DeclarationState before, after; // `after` unites the branches that have ended
    bool any_ended;
} OpenBranches;

typedef struct {
    ParsedSource *parsed;
    Declaration declaration;
    DeclarationState state;
    VECTOR(OpenBranches) branches;
} DeclarationReader;

static uint8_t as_follower(const SourceToken *token, uint8_t own_followers)
{
    switch (token->sign) {
    case '(':
        return FOLLOWED_BY_ARGUMENTS;
    case ')':
        return own_followers & (FOLLOWED_BY_ARGUMENTS | FOLLOWED_BY_BRACKET_THEN_ARGUMENTS)
                   ? FOLLOWED_BY_BRACKET_THEN_ARGUMENTS
                   : 0;
    case '{':
        return FOLLOWED_BY_BRACE;
    case ',':
    case ';':
    case '=':
    case '[':
        return FOLLOWED_BY_DECLARATOR_END;
    default:
        return token->symbol->builtin.kind == BUILTIN_KEYWORD ? FOLLOWED_BY_ATTRIBUTE : 0;
    }
}

static uint8_t *find_followers(const SourceTokens *tokens)
{
    uint8_t *followers = xmalloc(tokens->count + 1), next = 0;
    typedef struct {
        uint8_t after, starts;
    } BranchFollowers;
    SCOPED VECTOR(BranchFollowers) open = {0};
    for (size_t i = tokens->count; i-- > 0;) {
        const SourceToken *token = &tokens->items[i];
        followers[i] = next;
        if (!token_is_branch(token)) {
            next = as_follower(token, next);
        } else if (token->type == TOKEN_END_BRANCHES) {
            vector_push(&open, (BranchFollowers){next});
        } else if (open.count) {
            BranchFollowers *top = vector_last(&open);
            top->starts |= next;
            next = token->type == TOKEN_NEXT_BRANCH ? top->after : top->starts;
            open.count -= token->type == TOKEN_FIRST_BRANCH;
        }
    }
    return followers;
}

// False if the branches leave different brackets open.
static bool follow_branch(DeclarationReader *reader, const SourceToken *mark)
{
    DeclarationState *state = &reader->state;
    if (mark->type == TOKEN_FIRST_BRANCH) {
        vector_push(&reader->branches, (OpenBranches){*state});
        return true;
    }
    if (!reader->branches.count)
        return false;
    OpenBranches *open = vector_last(&reader->branches);
    DeclarationState *after = &open->after;
    if (!open->any_ended)
        *after = *state;
    open->any_ended = true;
    bool alike = after->depth == state->depth && after->braces == state->braces &&
                 after->in_body == state->in_body;
    after->started |= state->started;
    after->assigned |= state->assigned;
    after->named_function &= state->named_function;
    *state = mark->type == TOKEN_NEXT_BRANCH ? open->before : *after;
    reader->branches.count -= mark->type == TOKEN_END_BRANCHES;
    return alike;
}

// Too many names do no harm but caution: they only make a kernel reach more.
static void note_name(DeclarationReader *reader, const SourceToken *token, uint8_t followers)
{
    DeclarationState *state = &reader->state;
    Declaration *declaration = &reader->declaration;
    Symbol *symbol = token->symbol;
    BuiltinKind kind = symbol->builtin.kind;
    declaration->is_typedef |= token_is(token, "typedef");
    declaration->is_enum |= token_is(token, "enum");
    declaration->is_overload |=
        token_is(token, "overloadable") || token_is(token, "__overloadable__");
    if (kind == BUILTIN_KEYWORD || kind == BUILTIN_QUALIFIER || kind == BUILTIN_TYPE)
        return;
    bool declared = followers & FOLLOWED_BY_BRACE;
    if (!state->depth && !state->assigned && followers & FOLLOWED_BY_ARGUMENTS)
        declared = declaration->is_function = state->named_function = true;
    else if (!state->depth)
        declared |= followers & FOLLOWED_BY_DECLARATOR_END ||
                    (declaration->is_typedef && followers & FOLLOWED_BY_ATTRIBUTE);
    else if (!state->braces)
        declared |= declaration->is_typedef;
    else
        declared |= declaration->is_enum && (token[-1].sign == '{' || token[-1].sign == ',');
    size_t number = reader->parsed->declarations.count;
    if (declared && !(symbol->declarations.count && *vector_last(&symbol->declarations) == number))
        vector_push(&symbol->declarations, number);
}

// False for a bracket that closes nothing.
static bool follow_token(DeclarationReader *reader, const SourceToken *token, uint8_t followers)
{
    DeclarationState *state = &reader->state;
    state->started = true;
    reader->declaration.is_certain &= state->depth || !reader->branches.count;
    if (token->type == TOKEN_NAME && !state->in_body)
        note_name(reader, token, followers);
    if (!state->depth && token->sign == '{' && state->named_function && !state->assigned)
        reader->declaration.has_body = state->in_body = true;
    state->assigned |= !state->depth && token->sign == '=';
    state->braces += (token->sign == '{') - (token->sign == '}');
    state->depth += token_nesting(token);
    if (state->depth < 0 || state->braces < 0)
        return false;
    if (!state->depth && (token->sign == ';' || (token->sign == '}' && state->in_body)))
        *state = (DeclarationState){0};
    return true;
}

static bool is_between_declarations(const DeclarationReader *reader)
{
    if (reader->state.started)
        return false;
    vector_each (open, &reader->branches)
        if (open->before.started || open->after.started)
            return false;
    return true;
}

static void find_declarations(ParsedSource *parsed)
{
    Preprocessor *preprocessor = &parsed->preprocessor;
    const SourceTokens *tokens = &preprocessor->output;
    DeclarationReader reader = {parsed, {.is_certain = true}};
    for (size_t i = 0; i < tokens->count; i++) {
        const SourceToken *token = &tokens->items[i];
        bool mark = token_is_branch(token);
        // A compiler may take an odd space for a blank, and so see a directive or a keyword.
        bool odd = token->type == TOKEN_OTHER || token->sign == '#' || token->sign == SIGN_PASTE;
        for (const char *at = token->type <= TOKEN_NUMBER ? token->symbol->text : ""; *at; at++)
            odd |= (*at & 0x80) != 0;
        if (odd)
            preprocessor_doubt(preprocessor, token, "it has a stray or non-ASCII character");
        if (mark ? !follow_branch(&reader, token)
                 : !follow_token(&reader, token, parsed->followed_by[i])) {
            preprocessor_doubt(preprocessor, token, "its brackets don't match");
            break;
        }
        bool between = is_between_declarations(&reader);
        if (between || i + 1 == tokens->count) {
            reader.declaration.end = i + 1;
            if (!mark || reader.declaration.start < i)
                vector_push(&parsed->declarations, reader.declaration);
            reader.declaration = (Declaration){i + 1, .is_certain = true};
        }
        if (!between && i + 1 == tokens->count && reader.state.depth)
            preprocessor_doubt(preprocessor, token, "it ends inside brackets");
    }
    // The names of one that broke off refer to it.
    reader.declaration.end = reader.declaration.start;
    vector_push(&parsed->declarations, reader.declaration);
    vector_free(&reader.branches);
}

ParsedSource *parsed_source_new(const SourceText *source)
{
    ParsedSource *parsed = xcalloc(1, sizeof *parsed);
    parsed->preprocessor.folder = xstrdup(source->folder);
    preprocessor_run(&parsed->preprocessor, source->text, source->name,
                     source->options ? source->options : "");
    if (parsed->preprocessor.stopped)
        vector_free(&parsed->preprocessor.output);
    parsed->followed_by = find_followers(&parsed->preprocessor.output);
    find_declarations(parsed);
    return parsed;
}

void parsed_source_free(ParsedSource *parsed)
{
    if (!parsed)
        return;
    preprocessor_free(&parsed->preprocessor);
    vector_free(&parsed->declarations);
    free(parsed->followed_by);
    free(parsed);
}

const Strings *parsed_source_includes(const ParsedSource *parsed)
{
    return &parsed->preprocessor.includes;
}

DeclarationList declarations_reached(const ParsedSource *parsed, const Symbol *entry)
{
    DeclarationList reached = {0};
    const SourceToken *tokens = parsed->preprocessor.output.items;
    SCOPED bool *seen_symbols = xcalloc(parsed->preprocessor.symbols.all.count, sizeof(bool));
    SCOPED bool *seen = xcalloc(parsed->declarations.count, sizeof(bool));
    SCOPED VECTOR(const Symbol *) names = {0};
    vector_push(&names, entry);
    for (size_t next = 0; next < names.count; next++) {
        const Symbol *name = names.items[next];
        vector_each (number, &name->declarations) {
            if (seen[*number])
                continue;
            seen[*number] = true;
            const Declaration *declaration = &parsed->declarations.items[*number];
            vector_push(&reached, declaration);
            for (size_t i = declaration->start; i < declaration->end; i++) {
                const Symbol *symbol = tokens[i].symbol;
                if (tokens[i].type == TOKEN_NAME && !seen_symbols[symbol->number]) {
                    seen_symbols[symbol->number] = true;
                    vector_push(&names, symbol);
                }
            }
        }
    }
    return reached;
}
