#include "catalog/opencl_c/signature.h"

#include "catalog/opencl_c/declarations.h"

#include <string.h>

enum {
    DEEPEST_TYPE = 8,
    MOST_MEMBERS = 256,
    MOST_KERNEL_PARAMETERS = 1024,
    LONGEST_STATEMENT = 256
};

typedef struct {
    const SourceToken *start, *end;
} TokenRange;

const char *parsed_source_doubt(const ParsedSource *parsed)
{
    return parsed->preprocessor.doubt;
}

static void append_first_branches(const ParsedSource *parsed, const Declaration *declaration,
                                  SourceTokens *code)
{
    int depth = 0, skipped_from = 0;
    for (size_t i = declaration->start; i < declaration->end; i++) {
        const SourceToken *token = &parsed->preprocessor.output.items[i];
        depth += token->type == TOKEN_FIRST_BRANCH;
        if (token->type == TOKEN_NEXT_BRANCH && !skipped_from)
            skipped_from = depth;
        if (token->type == TOKEN_END_BRANCHES && depth && depth-- == skipped_from)
            skipped_from = 0;
        if (!token_is_branch(token) && !skipped_from)
            vector_push(code, *token);
    }
}

// The first `sign` outside brackets, or the bracket that closes the range, or its end.
static const SourceToken *find_sign(TokenRange range, char sign)
{
    int depth = 0;
    for (; range.start < range.end; range.start++)
        if ((!depth && range.start->sign == sign) || (depth += token_nesting(range.start)) < 0)
            break;
    return range.start;
}

// What the bracket after `token` holds.
static TokenRange inside(const SourceToken *token, const SourceToken *end)
{
    TokenRange range = {end - token > 2 ? token + 2 : end, end};
    return (TokenRange){range.start, find_sign(range, '#')};
}

// The name in its head, or NULL if the declaration defines no kernel.
static const SourceToken *kernel_name(const Declaration *declaration, const SourceTokens *code)
{
    bool is_kernel = false;
    int depth = 0;
    for (size_t i = 0; declaration->has_body && i + 1 < code->count; i++) {
        const SourceToken *token = &code->items[i];
        depth += token_nesting(token);
        is_kernel |= token_is(token, "kernel") || token_is(token, "__kernel");
        if (is_kernel && !depth && token[1].sign == '(' && token->symbol->declarations.count)
            return token;
    }
    return NULL;
}

Strings parsed_source_kernels(const ParsedSource *parsed)
{
    Strings names = {0};
    SCOPED_WITH(map_free) Map seen = {0};
    vector_each (declaration, &parsed->declarations) {
        SCOPED SourceTokens code = {0};
        append_first_branches(parsed, declaration, &code);
        const SourceToken *name = kernel_name(declaration, &code);
        if (name && map_add(&seen, name->symbol->text, NULL))
            strings_add(&names, name->symbol->text);
    }
    return names;
}

static bool has_word(TokenRange range, const char *word)
{
    for (; range.start < range.end; range.start++)
        if (range.start->type == TOKEN_NAME &&
            strcmp(range.start->symbol->text + strspn(range.start->symbol->text, "_"), word) == 0)
            return true;
    return false;
}

static void read_type(const ParsedSource *parsed, TokenRange range, int depth,
                      SignatureParameter *parameter);

static void read_members(const ParsedSource *parsed, TokenRange members, int depth,
                         SignatureParameter *parameter)
{
    parameter->is_struct = true;
    while (members.start < members.end && parameter->types.count < MOST_MEMBERS) {
        TokenRange member = {members.start, find_sign(members, ';')};
        for (const SourceToken *at = member.start; at < member.end;) {
            const SourceToken *next = find_sign((TokenRange){at, member.end}, ','),
                              *bracket = find_sign((TokenRange){at, next}, '[');
            long count = next - bracket > 1 ? strtol(bracket[1].symbol->text, NULL, 0) : 1;
            do
                read_type(parsed, member, depth + 1, parameter);
            while (--count > 0 && parameter->types.count < MOST_MEMBERS);
            at = next + (next < member.end);
        }
        members.start = member.end + (member.end < members.end);
    }
}

// Adds at least one type.
static void read_type(const ParsedSource *parsed, TokenRange range, int depth,
                      SignatureParameter *parameter)
{
    size_t before = parameter->types.count;
    const SourceToken *brace = find_sign(range, '{'), *type = NULL;
    if (brace < range.end && depth < DEEPEST_TYPE)
        read_members(parsed, inside(brace - 1, range.end), depth, parameter);
    for (const SourceToken *at = range.start; at < range.end && !type && brace == range.end; at++) {
        BuiltinKind kind = at->symbol->builtin.kind;
        if (token_is(at, "__attribute__"))
            at = inside(at, range.end).end - 1;
        else if (at->type == TOKEN_NAME && kind != BUILTIN_KEYWORD && kind != BUILTIN_QUALIFIER &&
                 !token_is(at, "unsigned") && !token_is(at, "signed"))
            type = at;
    }
    bool built_in = type && type->symbol->builtin.kind == BUILTIN_TYPE,
         is_unsigned = has_word(range, "unsigned");
    if (brace == range.end && (built_in || is_unsigned || has_word(range, "signed"))) {
        strings_printf(&parameter->types, "%s%s", is_unsigned ? "u" : "",
                       built_in ? type->symbol->text : "int");
    } else if (type && type->symbol->declarations.count && depth < DEEPEST_TYPE) {
        SCOPED SourceTokens code = {0};
        append_first_branches(
            parsed, &parsed->declarations.items[*type->symbol->declarations.items], &code);
        if (code.count)
            read_type(parsed, (TokenRange){code.items, code.items + code.count}, depth + 1,
                      parameter);
        if (code.count && !depth && parameter->kind == PARAMETER_VALUE &&
            find_sign((TokenRange){code.items, code.items + code.count}, '*') <
                code.items + code.count)
            parameter->kind = has_word((TokenRange){code.items, code.items + code.count}, "local")
                                  ? PARAMETER_LOCAL
                                  : PARAMETER_BUFFER;
    }
    if (parameter->types.count == before)
        strings_add(&parameter->types, type ? type->symbol->text : "?");
}

// A pointer that is passed on or moved may be read and written.
static void note_use(const SourceToken *use, TokenRange body, SignatureParameter *parameter)
{
    const SourceToken *after = use + 1;
    bool element = use[-1].sign == '*' && use[-2].type == TOKEN_PUNCTUATOR && use[-2].sign != ')' &&
                   use[-2].sign != ']';
    if (after < body.end && after->sign == '[' && use[-1].sign != '&') {
        element = true;
        after = inside(use, body.end).end;
        after += after < body.end;
    }
    while (element && body.end - after > 2 && after->sign == '.')
        after += 2;
    const char *next = after < body.end ? after->symbol->text : "";
    bool changes = text_ends_with(next, "=") && !strchr("=!", *next) && strcmp(next, "<=") != 0 &&
                   strcmp(next, ">=") != 0;
    changes |= text_equal(next, "++") || text_equal(next, "--") || token_is(use - 1, "++") ||
               token_is(use - 1, "--");
    if (element) {
        parameter->written |= changes || text_equal(next, "=");
        parameter->read |= !text_equal(next, "=");
        return;
    }
    const SourceToken *open = use - 1;
    for (int depth = 0; open > body.start && use - open < LONGEST_STATEMENT &&
                        (depth += token_nesting(open)) <= 0;)
        open--;
    const char *function = open[-1].symbol->text;
    parameter->read |= !text_starts_with(function, "vstore");
    parameter->written |= !text_starts_with(function, "vload");
    if (parameter->kind == PARAMETER_IMAGE &&
        (text_starts_with(function, "read_image") || text_starts_with(function, "write_image"))) {
        free(*parameter->types.items);
        *parameter->types.items = xstrdup(text_ends_with(function, "ui")  ? "uint4"
                                          : text_ends_with(function, "i") ? "int4"
                                                                          : "float4");
    }
}

static SignatureParameter read_parameter(const ParsedSource *parsed, TokenRange range,
                                         TokenRange body)
{
    const SourceToken *name = find_sign(range, '[');
    bool pointer = name < range.end || find_sign(range, '*') < range.end;
    for (const SourceToken *at = range.start + 1; at < name; at++)
        if (token_is(at, "__attribute__") && at[-1].symbol->builtin.kind == BUILTIN_NONE &&
            at[-1].type == TOKEN_NAME)
            name = at;
    name -= name > range.start;
    SignatureParameter parameter = {xstrdup(name->symbol->text),
                                    !pointer                   ? PARAMETER_VALUE
                                    : has_word(range, "local") ? PARAMETER_LOCAL
                                                               : PARAMETER_BUFFER,
                                    .bounds = -1};
    read_type(parsed, (TokenRange){range.start, name}, 0, &parameter);
    if (text_equal(*parameter.types.items, "image2d_t"))
        parameter.kind = PARAMETER_IMAGE;
    if (text_equal(*parameter.types.items, "sampler_t"))
        parameter.kind = PARAMETER_SAMPLER;
    for (const SourceToken *at = body.start; at < body.end; at++)
        if (at->symbol == name->symbol && at[-1].sign != '.')
            note_use(at, body, &parameter);
    TokenRange pointee = {range.start, find_sign(range, '*')};
    if (parameter.kind == PARAMETER_IMAGE) {
        parameter.written = has_word(range, "write_only") || has_word(range, "read_write");
        parameter.read = !has_word(range, "write_only");
    } else if (has_word(pointee, "const") || has_word(pointee, "constant")) {
        parameter.written = false;
    }
    return parameter;
}

// The dimension, if the token starts a call such as get_global_id(1); otherwise -1.
static int id_dimension(const SourceToken *at, const SourceToken *end)
{
    bool asks = token_is(at, "get_global_id") || token_is(at, "get_group_id") ||
                token_is(at, "get_local_id");
    return asks && end - at > 2 && *at[2].symbol->text >= '0' && *at[2].symbol->text <= '2'
               ? *at[2].symbol->text - '0'
               : -1;
}

// In `int x = get_global_id(0); if (x < width)`, the width bounds dimension 0.
static void find_bounds(TokenRange body, KernelSignature *signature)
{
    const Symbol *ids[3] = {0}, *assigned = NULL;
    for (const SourceToken *at = body.start; at + 2 < body.end; at++) {
        assigned = at->sign == '=' ? at[-1].symbol : at->sign == ';' ? NULL : assigned;
        int dimension = token_is(at, "get_local_id") ? -1 : id_dimension(at, body.end);
        if (dimension >= 0 && !ids[dimension])
            ids[dimension] = assigned;
        for (int i = 0; i < 3 && (at[1].sign == '<' || token_is(at + 1, ">=")); i++) {
            if (at->symbol != ids[i] &&
                !(at - body.start >= 3 && id_dimension(at - 3, body.end) == i))
                continue;
            vector_each (parameter, &signature->parameters)
                if (parameter->bounds < 0 && token_is(at + 2, parameter->name))
                    parameter->bounds = i;
        }
    }
}

static void add_text(TokenRange range, Strings *texts)
{
    SCOPED Text text = {0};
    tokens_append_text(range.start, (size_t)(range.end - range.start), &text);
    strings_add(texts, text_view(&text));
}

static void read_launch(const SourceTokens *code, KernelSignature *signature)
{
    const SourceToken *end = code->items + code->count;
    bool in_local = false;
    vector_each (at, code) {
        int dimensions = id_dimension(at, end) + 1;
        signature->dimensions =
            dimensions > signature->dimensions ? dimensions : signature->dimensions;
        signature->has_loop |= token_is(at, "for") || token_is(at, "while");
        if (token_is(at, "reqd_work_group_size") && !signature->required_size.count)
            for (TokenRange rest = inside(at, end);
                 rest.start < rest.end && signature->required_size.count < 3;) {
                const SourceToken *comma = find_sign(rest, ',');
                add_text((TokenRange){rest.start, comma}, &signature->required_size);
                rest.start = comma + (comma < rest.end);
            }
        in_local =
            has_word((TokenRange){at, at + 1}, "local") || (in_local && at->type == TOKEN_NAME);
        if (in_local && !signature->local_array.count)
            for (const SourceToken *side = at; end - side > 2 && side[1].sign == '[';
                 side = inside(side, end).end)
                add_text(inside(side, end), &signature->local_array);
    }
}

static void read_head(const ParsedSource *parsed, const SourceToken *name, const SourceToken *end,
                      KernelSignature *signature)
{
    TokenRange rest = inside(name, end), body = {rest.end, end};
    while (rest.start < rest.end && signature->parameters.count < MOST_KERNEL_PARAMETERS) {
        TokenRange range = {rest.start, find_sign(rest, ',')};
        if (range.end - range.start > 1) {
            SignatureParameter parameter = read_parameter(parsed, range, body);
            vector_push(&signature->parameters, parameter);
        }
        rest.start = range.end + (range.end < rest.end);
    }
    find_bounds(body, signature);
}

KernelSignature kernel_signature_read(const ParsedSource *parsed, const char *entry)
{
    KernelSignature signature = {.dimensions = 1};
    SCOPED DeclarationList reached =
        declarations_reached(parsed, symbols_find(&parsed->preprocessor.symbols, entry));
    SCOPED SourceTokens all = {0};
    bool found = false;
    vector_each (declaration, &reached) {
        SCOPED SourceTokens code = {0};
        append_first_branches(parsed, *declaration, &code);
        const SourceToken *name = kernel_name(*declaration, &code);
        if (!found && (found = name && token_is(name, entry)))
            read_head(parsed, name, code.items + code.count, &signature);
        vector_each (token, &code)
            vector_push(&all, *token);
    }
    read_launch(&all, &signature);
    all.count = 0;
    vector_each (declaration, &parsed->declarations)
        append_first_branches(parsed, declaration, &all);
    open_macros_find(&parsed->preprocessor.symbols, &all, &signature.macros);
    return signature;
}

void kernel_signature_free(KernelSignature *signature)
{
    vector_each (parameter, &signature->parameters) {
        free(parameter->name);
        strings_free(&parameter->types);
    }
    vector_each (macro, &signature->macros) {
        free(macro->name);
        free(macro->fallback);
    }
    vector_free(&signature->parameters);
    vector_free(&signature->macros);
    strings_free(&signature->required_size);
    strings_free(&signature->local_array);
}
