// The conditions of #if, whose value is true, false, or known only to the driver.
#include "catalog/opencl_c/preprocessor.h"

#include "catalog/expression/tree.h"

#include <errno.h>
#include <string.h>

typedef struct {
    int64_t value;
    bool is_unsigned;
    Symbol *unknown; // what to blame, if the value isn't known
} ConditionValue;

typedef struct {
    const SourceToken *at, *end;
    MacroChoices *choices;
    int depth;
    bool failed;
} ConditionParser;

static const struct {
    const char *symbol;
    int precedence;
    NodeType type;
} operators[] = {
    {"||", 1, NODE_OR},          {"&&", 2, NODE_AND},      {"|", 3, NODE_BIT_OR},
    {"^", 4, NODE_BIT_XOR},      {"&", 5, NODE_BIT_AND},   {"==", 6, NODE_EQUAL},
    {"!=", 6, NODE_UNEQUAL},     {"<", 7, NODE_LESS},      {"<=", 7, NODE_AT_MOST},
    {">", 7, NODE_GREATER},      {">=", 7, NODE_AT_LEAST}, {"<<", 8, NODE_SHIFT_LEFT},
    {">>", 8, NODE_SHIFT_RIGHT}, {"+", 9, NODE_ADD},       {"-", 9, NODE_SUBTRACT},
    {"*", 10, NODE_MULTIPLY},    {"/", 10, NODE_DIVIDE},   {"%", 10, NODE_REMAINDER},
};

bool condition_depends_on_driver(const Symbol *symbol)
{
    // Other languages' marks, and include guards such as _COMMON_H_.
    static const char *const never[] = {"__cplusplus", "__CUDACC__", "__CUDA_ARCH__", "__HIPCC__",
                                        "_H",          "_H_",        "_H__",          "_CL",
                                        "_CL_",        "_CL__"};
    const char *name = symbol->text;
    for (size_t i = 0; i < COUNT_OF(never); i++)
        if (*name == '_' && text_ends_with(name, never[i]) && !strstr(name, "OPENCL") &&
            !strstr(name, "CLC"))
            return false;
    // Some drivers' functions, types and qualifiers are macros.
    return symbol->builtin.kind != BUILTIN_NONE || builtin_may_be_extension(name);
}

static bool accept(ConditionParser *parser, char sign)
{
    bool found = parser->at < parser->end && parser->at->sign == sign;
    parser->at += found;
    return found;
}

// Compilers calculate in 64 or 128 bits, so whatever wraps around is unknown.
static ConditionValue calculate(const SourceToken *token, NodeType type, ConditionValue a,
                                ConditionValue b)
{
    if (type == NODE_AND || type == NODE_OR) {
        bool deciding = type == NODE_OR;
        if ((!a.unknown && (a.value != 0) == deciding) ||
            (!b.unknown && (b.value != 0) == deciding))
            return (ConditionValue){deciding};
        return (ConditionValue){!deciding, false, a.unknown ? a.unknown : b.unknown};
    }
    bool is_unsigned =
        a.is_unsigned || (b.is_unsigned && type != NODE_SHIFT_LEFT && type != NODE_SHIFT_RIGHT);
    bool is_truth = type == NODE_NOT || (type >= NODE_EQUAL && type <= NODE_AT_LEAST);
    ExpressionOperand result;
    bool known =
        !operand_calculate(type, integer_operand(a.value), integer_operand(b.value), &result) &&
        !(is_unsigned && (a.value < 0 || b.value < 0 || result.integer < 0));
    return (ConditionValue){result.integer, is_unsigned && !is_truth,
                            a.unknown   ? a.unknown
                            : b.unknown ? b.unknown
                            : known     ? NULL
                                        : token->symbol};
}

static ConditionValue read_number(const SourceToken *token)
{
    char *end;
    errno = 0;
    int64_t value = strtoll(token->symbol->text, &end, 0);
    return (ConditionValue){value, strpbrk(end, "uU") != NULL,
                            errno || end[strspn(end, "uUlL")] ? token->symbol : NULL};
}

static ConditionValue read_name(ConditionParser *parser, const SourceToken *token)
{
    Symbol *symbol = token->symbol;
    const Macro *macro = macro_choose(symbol, parser->choices);
    if (token_is(token, "true") || token_is(token, "false"))
        return (ConditionValue){token_is(token, "true")};
    symbol->tested_for_value |= !macro;
    if (!accept(parser, '('))
        return (ConditionValue){.unknown =
                                    !macro && condition_depends_on_driver(symbol) ? symbol : NULL};
    // Such as __has_builtin(x).
    for (int depth = 1; depth && parser->at < parser->end; parser->at++)
        depth += token_nesting(parser->at);
    return (ConditionValue){.unknown = symbol};
}

static ConditionValue parse_condition(ConditionParser *parser);

static ConditionValue parse_operand(ConditionParser *parser)
{
    static const char prefixes[] = "-!~+"; // from NODE_NEGATE on
    ConditionValue value = {0};
    if ((parser->failed |= parser->at == parser->end || parser->depth > DEEPEST_SOURCE_NESTING))
        return value;
    const SourceToken *token = parser->at++;
    const char *text = token->symbol->text,
               *prefix = token->sign ? strchr(prefixes, token->sign) : NULL;
    parser->depth++;
    if (prefix) {
        value = parse_operand(parser);
        if (*prefix != '+')
            value = calculate(token, (NodeType)(NODE_NEGATE + (prefix - prefixes)), value,
                              (ConditionValue){0});
    } else if (token->sign == '(') {
        value = parse_condition(parser);
        parser->failed |= !accept(parser, ')');
    } else if (token->type == TOKEN_CHARACTER) {
        value = (ConditionValue){text[1], false,
                                 strlen(text) == 3 && !(text[1] & 0x80) ? NULL : token->symbol};
    } else if (token->type == TOKEN_NAME) {
        value = read_name(parser, token);
    } else {
        value = read_number(token);
        parser->failed |= token->type != TOKEN_NUMBER;
    }
    parser->depth--;
    return value;
}

static ConditionValue parse_binary(ConditionParser *parser, int least_precedence)
{
    ConditionValue left = parse_operand(parser);
    while (parser->at < parser->end && !parser->failed) {
        size_t i = 0;
        while (i < COUNT_OF(operators) && !token_is(parser->at, operators[i].symbol))
            i++;
        if (i == COUNT_OF(operators) || operators[i].precedence < least_precedence)
            break;
        const SourceToken *token = parser->at++;
        left = calculate(token, operators[i].type, left,
                         parse_binary(parser, operators[i].precedence + 1));
    }
    return left;
}

static ConditionValue parse_condition(ConditionParser *parser)
{
    ConditionValue test = parse_binary(parser, 1);
    if (parser->failed || !accept(parser, '?'))
        return test;
    parser->depth++;
    ConditionValue yes = parse_condition(parser);
    parser->failed |= !accept(parser, ':');
    ConditionValue no = parse_condition(parser), result = test.value ? yes : no;
    parser->depth--;
    result.is_unsigned = yes.is_unsigned || no.is_unsigned;
    result.unknown = test.unknown ? test.unknown : result.unknown;
    return result;
}

static ConditionValue evaluate_one_way(Preprocessor *preprocessor, const SourceToken *line,
                                       size_t count, MacroChoices *choices)
{
    SCOPED SourceTokens tokens = {0};
    if (token_is(line, "if") || token_is(line, "elif")) {
        macros_expand_line(preprocessor, line + 1, count - 1, choices, &tokens);
    } else if (count > 1) {
        SourceToken test[] = {*line, line[1]};
        test[0].symbol = symbols_add(&preprocessor->symbols, "defined", strlen("defined"));
        macros_expand_line(preprocessor, test, 2, choices, &tokens);
    }
    if (!tokens.count)
        return (ConditionValue){.unknown = line->symbol};
    ConditionParser parser = {tokens.items, tokens.items + tokens.count, choices};
    ConditionValue result = parse_condition(&parser);
    result.value = (result.value != 0) != token_is(line, "ifndef");
    // A compiler that accepts it knows something more, and may take either branch.
    if (parser.failed || parser.at != parser.end)
        result.unknown = tokens.items[0].symbol;
    return result;
}

Symbol *condition_evaluate(Preprocessor *preprocessor, const SourceToken *line, size_t count,
                           bool *holds)
{
    SCOPED MacroChoices choices = {0};
    ConditionValue first = evaluate_one_way(preprocessor, line, count, &choices);
    *holds = first.value;
    for (size_t ways = 1; !first.unknown && macro_next_choices(&choices); ways++) {
        ConditionValue other = evaluate_one_way(preprocessor, line, count, &choices);
        if (other.unknown || other.value != first.value || ways == MOST_MACRO_CHOICES)
            return macro_decider(&choices);
    }
    return first.unknown;
}
