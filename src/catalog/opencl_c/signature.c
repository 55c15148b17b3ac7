#include "catalog/opencl_c/signature.h"

enum { MOST_KERNEL_PARAMETERS = 1024 };

const char *parsed_source_doubt(const ParsedSource *parsed)
{
    return parsed->preprocessor.doubt;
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
        declaration_append_tokens(parsed, declaration, &code);
        const SourceToken *name = kernel_name(declaration, &code);
        if (name && map_add(&seen, name->symbol->text, NULL))
            strings_add(&names, name->symbol->text);
    }
    return names;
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
            for (TokenRange rest = range_inside(at, end);
                 rest.start < rest.end && signature->required_size.count < 3;) {
                const SourceToken *comma = range_find(rest, ',');
                add_text((TokenRange){rest.start, comma}, &signature->required_size);
                rest.start = comma + (comma < rest.end);
            }
        in_local = range_has_word((TokenRange){at, at + 1}, "local") ||
                   (in_local && at->type == TOKEN_NAME);
        if (in_local && !signature->local_array.count)
            for (const SourceToken *side = at; end - side > 2 && side[1].sign == '[';
                 side = range_inside(side, end).end)
                add_text(range_inside(side, end), &signature->local_array);
    }
}

static void read_head(const ParsedSource *parsed, const SourceToken *name, const SourceToken *end,
                      KernelSignature *signature)
{
    TokenRange rest = range_inside(name, end), body = {rest.end, end};
    while (rest.start < rest.end && signature->parameters.count < MOST_KERNEL_PARAMETERS) {
        TokenRange range = {rest.start, range_find(rest, ',')};
        if (range.end - range.start > 1) {
            SignatureParameter parameter = parameter_read(parsed, range, body);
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
        declaration_append_tokens(parsed, *declaration, &code);
        const SourceToken *name = kernel_name(*declaration, &code);
        if (!found && (found = name && token_is(name, entry)))
            read_head(parsed, name, code.items + code.count, &signature);
        vector_each (token, &code)
            vector_push(&all, *token);
    }
    read_launch(&all, &signature);
    all.count = 0;
    vector_each (declaration, &parsed->declarations)
        declaration_append_tokens(parsed, declaration, &all);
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
