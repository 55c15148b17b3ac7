#include "catalog/expression/tree.h"

#include "base/lookalike.h"
#include "catalog/expression/variable.h"
#include "catalog/kernel.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

// A chain such as a + b + c nests no brackets, but its evaluation still recurses.
enum { MAX_HEIGHT = 2 * MAX_EXPRESSION_DEPTH };

typedef struct {
    Expression *expression;
    const char *at;
    const Names *locals;
    int depth;
    bool too_large;
    Error *error;
} Parser;

enum { COMPARISON = 7 };

// C's precedence, but for the comparisons, which share one and form chains. A symbol comes before
// those that are its prefix.
static const struct {
    const char *symbol;
    int precedence;
    NodeType type;
} operators[] = {
    {"||", 1, NODE_OR},         {"&&", 2, NODE_AND},         {"==", 7, NODE_EQUAL},
    {"!=", 7, NODE_UNEQUAL},    {"<=", 7, NODE_AT_MOST},     {">=", 7, NODE_AT_LEAST},
    {"<<", 8, NODE_SHIFT_LEFT}, {">>", 8, NODE_SHIFT_RIGHT}, {"|", 3, NODE_BIT_OR},
    {"^", 4, NODE_BIT_XOR},     {"&", 5, NODE_BIT_AND},      {"<", 7, NODE_LESS},
    {">", 7, NODE_GREATER},     {"+", 9, NODE_ADD},          {"-", 9, NODE_SUBTRACT},
    {"*", 10, NODE_MULTIPLY},   {"/", 10, NODE_DIVIDE},      {"%", 10, NODE_REMAINDER},
};

// From NODE_MIN on, then `has`.
static const char *const functions[] = {"min", "max", "ceil_div", "round_up", "has"};

static int parse_choice(Parser *parser);

static int fail_too_deep(Parser *parser)
{
    parser->too_large = true;
    error_set(parser->error, ERROR_INPUT,
              "the expression nests deeper than %d levels, or has more than %d operators in a row",
              MAX_EXPRESSION_DEPTH, MAX_HEIGHT);
    return NO_NODE;
}

static int fail_expecting(Parser *parser, const char *expected)
{
    if (*parser->at)
        error_set(parser->error, ERROR_INPUT, "expected %s at '%.30s'", expected, parser->at);
    else
        error_set(parser->error, ERROR_INPUT, "expected %s at the end", expected);
    return NO_NODE;
}

static int add_leaf(Parser *parser, NodeType type, int64_t value)
{
    vector_push(&parser->expression->nodes,
                (ExpressionNode){type, value, {NO_NODE, NO_NODE, NO_NODE}, 0});
    return (int)parser->expression->nodes.count - 1;
}

static int add_operation(Parser *parser, NodeType type, int count, const int *operands)
{
    int position = add_leaf(parser, type, 0);
    ExpressionNode *nodes = parser->expression->nodes.items, *node = &nodes[position];
    for (int i = 0; i < count; i++) {
        if (operands[i] == NO_NODE)
            return NO_NODE;
        node->operands[i] = operands[i];
        if (nodes[operands[i]].height >= node->height)
            node->height = nodes[operands[i]].height + 1;
    }
    if (position < MAX_EXPRESSION_TERMS)
        return node->height > MAX_HEIGHT ? fail_too_deep(parser) : position;
    parser->too_large = true;
    error_set(parser->error, ERROR_INPUT, "the expression has more than %d operands and operators",
              MAX_EXPRESSION_TERMS);
    return NO_NODE;
}

static void skip_spaces(Parser *parser)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
}

static bool accept(Parser *parser, const char *symbol)
{
    skip_spaces(parser);
    bool found = text_starts_with(parser->at, symbol);
    parser->at += found ? strlen(symbol) : 0;
    return found;
}

// Passes `node` on if the symbol follows it.
static int expect_after(Parser *parser, int node, char symbol)
{
    if (node == NO_NODE || accept(parser, (char[]){symbol, '\0'}))
        return node;
    return fail_expecting(parser, (char[]){'\'', symbol, '\'', '\0'});
}

static char *take_name(Parser *parser)
{
    skip_spaces(parser);
    const char *start = parser->at;
    while (isalnum((unsigned char)*parser->at) || *parser->at == '_' || *parser->at == '.')
        parser->at++;
    return xstrndup(start, (size_t)(parser->at - start));
}

static int parse_call(Parser *parser, const char *name)
{
    int function = names_require(&(Names)NAMES("function", functions), name, parser->error);
    if (function < 0)
        return NO_NODE;
    if (strcmp(functions[function], "has") == 0) {
        SCOPED char *wanted = take_name(parser);
        int capability = names_require(&capability_names, wanted, parser->error);
        return capability < 0 ? NO_NODE
                              : expect_after(parser, add_leaf(parser, NODE_HAS, capability), ')');
    }
    int first = expect_after(parser, parse_choice(parser), ',');
    int second = first == NO_NODE ? NO_NODE : expect_after(parser, parse_choice(parser), ')');
    return add_operation(parser, (NodeType)(NODE_MIN + function), 2, (int[]){first, second});
}

static void add_names(Strings *strings, const Names *names, const char *prefix)
{
    for (size_t i = 0; i < names->count; i++)
        if (text_starts_with(names->names[i], prefix))
            strings_add(strings, names->names[i]);
}

// Offers the variables of the same family ("input.") if there are any, and otherwise every name.
static int fail_unknown(Parser *parser, const char *name)
{
    SCOPED_STRINGS Strings known = {0};
    SCOPED char *family = xstrndup(name, strcspn(name, ".") + 1);
    if (strchr(name, '.'))
        add_names(&known, variable_names(), family);
    bool in_family = known.count > 0;
    if (!in_family) {
        add_names(&known, parser->locals, "");
        add_names(&known, variable_names(), "");
        for (const ConstantSet *set = constant_sets; set->prefix; set++)
            add_names(&known, set->names, "");
    }
    Names names = names_from_strings("variable", &known);
    names_require(&names, name, parser->error);
    if (!in_family) {
        SCOPED Text own = {0};
        names_append_set(parser->locals, UINT64_MAX, &own);
        error_set(parser->error, ERROR_INPUT,
                  "%s (valid: input.*, output.*, device.*, k.y, stride.x, groups and the others in "
                  "tunescope-manifest(5); the manifest's own so far: %s)",
                  parser->error->message, own.data);
    }
    return NO_NODE;
}

static int resolve_name(Parser *parser, const char *name)
{
    int position = names_find(parser->locals, name);
    if (position >= 0)
        return add_leaf(parser, NODE_LOCAL, position);
    if ((position = names_find(variable_names(), name)) >= 0)
        return add_leaf(parser, NODE_VARIABLE, position);
    for (const ConstantSet *set = constant_sets; set->prefix; set++)
        if ((position = names_find(set->names, name)) >= 0)
            return add_leaf(parser, NODE_CONSTANT, position);
    for (int priority = PRIORITY_LAST_RESORT; priority <= PRIORITY_TUTORIAL; priority++)
        if (strcasecmp(name, priority_name(priority)) == 0)
            return add_leaf(parser, NODE_CONSTANT, priority);
    return fail_unknown(parser, name);
}

static int parse_number(Parser *parser)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(parser->at, &end, 0);
    if (errno || isalnum((unsigned char)*end) || *end == '.')
        return fail_expecting(parser, "a whole number that fits 64 bits");
    parser->at = end;
    return add_leaf(parser, NODE_NUMBER, number);
}

static int descend(Parser *parser, int (*parse)(Parser *parser))
{
    int node = parser->depth++ > MAX_EXPRESSION_DEPTH ? fail_too_deep(parser) : parse(parser);
    parser->depth--;
    return node;
}

static int parse_operand(Parser *parser)
{
    static const char *const prefixes[] = {"-", "!", "~"}; // from NODE_NEGATE on
    for (int i = 0; i < (int)COUNT_OF(prefixes); i++)
        if (accept(parser, prefixes[i]))
            return add_operation(parser, (NodeType)(NODE_NEGATE + i), 1,
                                 (int[]){descend(parser, parse_operand)});
    if (accept(parser, "+"))
        return descend(parser, parse_operand);
    if (accept(parser, "("))
        return expect_after(parser, parse_choice(parser), ')');
    if (isdigit((unsigned char)*parser->at))
        return parse_number(parser);
    SCOPED char *name = take_name(parser);
    return !*name                ? fail_expecting(parser, "a number, a name or '('")
           : accept(parser, "(") ? parse_call(parser, name)
                                 : resolve_name(parser, name);
}

static int parse_binary(Parser *parser, int least_precedence)
{
    int left = parse_operand(parser);
    for (bool compared = false; left != NO_NODE;) {
        skip_spaces(parser);
        size_t i = 0;
        while (i < COUNT_OF(operators) && !text_starts_with(parser->at, operators[i].symbol))
            i++;
        if (i == COUNT_OF(operators) || operators[i].precedence < least_precedence)
            break;
        parser->at += strlen(operators[i].symbol);
        int right = parse_binary(parser, operators[i].precedence + 1);
        left = add_operation(parser, operators[i].type, 2, (int[]){left, right});
        bool compares = operators[i].precedence == COMPARISON;
        if (left != NO_NODE)
            parser->expression->nodes.items[left].chained = compared && compares;
        compared = compares;
    }
    return left;
}

static int parse_conditional(Parser *parser)
{
    int condition = parse_binary(parser, 1);
    if (condition == NO_NODE || !accept(parser, "?"))
        return condition;
    int yes = expect_after(parser, parse_choice(parser), ':');
    int no = yes == NO_NODE ? NO_NODE : parse_choice(parser);
    return add_operation(parser, NODE_CHOICE, 3, (int[]){condition, yes, no});
}

static int parse_choice(Parser *parser)
{
    return descend(parser, parse_conditional);
}

Expression *expression_parse(const char *text, const Names *locals, bool *too_large, Error *error)
{
    Expression *expression = xcalloc(1, sizeof *expression);
    expression->text = xstrdup(text);
    Parser parser = {.expression = expression, .at = text, .locals = locals, .error = error};
    int root = parse_choice(&parser);
    if (root != NO_NODE && *parser.at)
        root = fail_expecting(&parser, "an operator");
    *too_large = parser.too_large;
    if (root != NO_NODE)
        return expression;
    expression_free(expression);
    lookalike_blame(text, error);
    return NULL;
}

bool expression_reserves(const char *name)
{
    return names_find(variable_names(), name) >= 0;
}
