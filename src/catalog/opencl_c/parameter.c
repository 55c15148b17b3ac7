#include "catalog/opencl_c/parameter.h"

#include <string.h>

enum { DEEPEST_TYPE = 8, MOST_MEMBERS = 256, LONGEST_STATEMENT = 256 };

static void read_type(const ParsedSource *parsed, TokenRange range, int depth,
                      SignatureParameter *parameter);

static void read_members(const ParsedSource *parsed, TokenRange members, int depth,
                         SignatureParameter *parameter)
{
    parameter->is_struct = true;
    while (members.start < members.end && parameter->types.count < MOST_MEMBERS) {
        TokenRange member = {members.start, range_find(members, ';')};
        for (const SourceToken *at = member.start; at < member.end;) {
            const SourceToken *next = range_find((TokenRange){at, member.end}, ','),
                              *bracket = range_find((TokenRange){at, next}, '[');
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
    const SourceToken *brace = range_find(range, '{'), *type = NULL;
    if (brace < range.end && depth < DEEPEST_TYPE)
        read_members(parsed, range_inside(brace - 1, range.end), depth, parameter);
    for (const SourceToken *at = range.start; at < range.end && !type && brace == range.end; at++) {
        BuiltinKind kind = at->symbol->builtin.kind;
        if (token_is(at, "__attribute__"))
            at = range_inside(at, range.end).end - 1;
        else if (at->type == TOKEN_NAME && kind != BUILTIN_KEYWORD && kind != BUILTIN_QUALIFIER &&
                 !token_is(at, "unsigned") && !token_is(at, "signed"))
            type = at;
    }
    bool built_in = type && type->symbol->builtin.kind == BUILTIN_TYPE,
         is_unsigned = range_has_word(range, "unsigned");
    if (brace == range.end && (built_in || is_unsigned || range_has_word(range, "signed"))) {
        strings_printf(&parameter->types, "%s%s", is_unsigned ? "u" : "",
                       built_in ? type->symbol->text : "int");
    } else if (type && type->symbol->declarations.count && depth < DEEPEST_TYPE) {
        SCOPED SourceTokens code = {0};
        declaration_append_tokens(
            parsed, &parsed->declarations.items[*type->symbol->declarations.items], &code);
        if (code.count)
            read_type(parsed, (TokenRange){code.items, code.items + code.count}, depth + 1,
                      parameter);
        if (code.count && !depth && parameter->kind == PARAMETER_VALUE &&
            range_find((TokenRange){code.items, code.items + code.count}, '*') <
                code.items + code.count)
            parameter->kind =
                range_has_word((TokenRange){code.items, code.items + code.count}, "local")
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
        after = range_inside(use, body.end).end;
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

SignatureParameter parameter_read(const ParsedSource *parsed, TokenRange range, TokenRange body)
{
    const SourceToken *name = range_find(range, '[');
    bool pointer = name < range.end || range_find(range, '*') < range.end;
    for (const SourceToken *at = range.start + 1; at < name; at++)
        if (token_is(at, "__attribute__") && at[-1].symbol->builtin.kind == BUILTIN_NONE &&
            at[-1].type == TOKEN_NAME)
            name = at;
    name -= name > range.start;
    SignatureParameter parameter = {xstrdup(name->symbol->text),
                                    !pointer                         ? PARAMETER_VALUE
                                    : range_has_word(range, "local") ? PARAMETER_LOCAL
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
    TokenRange pointee = {range.start, range_find(range, '*')};
    if (parameter.kind == PARAMETER_IMAGE) {
        parameter.written =
            range_has_word(range, "write_only") || range_has_word(range, "read_write");
        parameter.read = !range_has_word(range, "write_only");
    } else if (range_has_word(pointee, "const") || range_has_word(pointee, "constant")) {
        parameter.written = false;
    }
    return parameter;
}
