// A formula's text. A value that is used twice is named first: "t1:in+in2,t1*erf(t1)".
#include "layer/formula/formula.h"

#include <assert.h>
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DEEPEST_NESTING = 4 * MAX_TERMS };
enum { LEVEL_SUM, LEVEL_PRODUCT, LEVEL_SIGN, LEVEL_OPERAND };

static const char signs[] = "+-*/"; // of the first four functions
static const char name_letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
static const char *const inputs[FORMULA_MAX_INPUTS] = {"in",  "in2", "in3", "in4",
                                                       "in5", "in6", "in7", "in8"};
static const Names input_names = NAMES("input", inputs);

typedef struct {
    const char *at;
    Formula *formula;
    Strings names;
    int named[MAX_TERMS];
    int depth;
    Error *error;
} FormulaParser;

static bool take(FormulaParser *parser, char letter)
{
    bool found = *parser->at == letter;
    parser->at += found;
    return found;
}

static int expected(FormulaParser *parser, const char *what)
{
    error_set(parser->error, ERROR_INPUT,
              *parser->at ? "expected %s at '%.20s'" : "expected %s%s at the end", what,
              parser->at);
    return NO_TERM;
}

static int check_room(FormulaParser *parser, int term)
{
    if (term == NO_TERM)
        error_set(parser->error, ERROR_INPUT, "it has more than the limit of %d terms", MAX_TERMS);
    return term;
}

static int parse_level(FormulaParser *parser, int level);

// NOLINTBEGIN(misc-no-recursion)
static int parse_call(FormulaParser *parser, const char *name)
{
    int kind = names_require(&function_names, name, parser->error);
    if (kind < 0)
        return NO_TERM;
    int operands[MAX_TERM_OPERANDS] = {0}, count = term_operand_count((TermKind)kind);
    for (int i = 0; i < count; i++) {
        if ((operands[i] = parse_level(parser, LEVEL_SUM)) == NO_TERM)
            return NO_TERM;
        if (!take(parser, i + 1 < count ? ',' : ')')) {
            expected(parser, i + 1 < count ? "','" : "')'");
            error_prefix(parser->error, "%s takes %d operand%s", name, count,
                         text_plural((size_t)count));
            return NO_TERM;
        }
    }
    return check_room(parser, formula_add_function(parser->formula, (TermKind)kind, operands));
}

static int parse_number(FormulaParser *parser, float sign)
{
    char *end;
    float number = strtof(parser->at, &end);
    if (end == parser->at || (isinf(number) && *parser->at != 'i'))
        return expected(parser, "a number that a float can hold");
    parser->at = end;
    return check_room(parser, formula_add_number(parser->formula, sign * number));
}

static bool starts_number(const char *text)
{
    return isdigit((unsigned char)*text) || *text == '.' ||
           (strspn(text, name_letters) == 3 &&
            (text_starts_with(text, "inf") || text_starts_with(text, "nan")));
}

static int parse_operand(FormulaParser *parser)
{
    if (take(parser, '-')) {
        if (starts_number(parser->at))
            return parse_number(parser, -1);
        int term = parse_level(parser, LEVEL_SIGN);
        return term == NO_TERM
                   ? term
                   : check_room(parser, formula_add_function(parser->formula, TERM_neg, &term));
    }
    if (take(parser, '(')) {
        int term = parse_level(parser, LEVEL_SUM);
        return term == NO_TERM || take(parser, ')') ? term : expected(parser, "')'");
    }
    if (starts_number(parser->at))
        return parse_number(parser, 1);
    SCOPED char *name = xstrndup(parser->at, strspn(parser->at, name_letters));
    if (!*name)
        return expected(parser, "an input, a number or a function");
    parser->at += strlen(name);
    if (take(parser, '('))
        return parse_call(parser, name);
    for (size_t i = parser->names.count; i--;)
        if (strcmp(parser->names.items[i], name) == 0)
            return parser->named[i];
    int input = names_require(&input_names, name, parser->error);
    return input < 0 ? NO_TERM : check_room(parser, formula_add_input(parser->formula, input));
}

static int parse_level(FormulaParser *parser, int level)
{
    if (level == LEVEL_SIGN) {
        int term = ++parser->depth > DEEPEST_NESTING ? expected(parser, "less nesting")
                                                     : parse_operand(parser);
        parser->depth--;
        return term;
    }
    int operands[MAX_TERM_OPERANDS] = {parse_level(parser, level + 1)};
    int first = 2 * level;
    while (operands[0] != NO_TERM &&
           (*parser->at == signs[first] || *parser->at == signs[first + 1])) {
        TermKind kind = (TermKind)(first + (*parser->at++ != signs[first]));
        if ((operands[1] = parse_level(parser, level + 1)) == NO_TERM)
            return NO_TERM;
        operands[0] = check_room(parser, formula_add_function(parser->formula, kind, operands));
    }
    return operands[0];
}
// NOLINTEND(misc-no-recursion)

static int parse_all(FormulaParser *parser)
{
    for (size_t length; parser->names.count < MAX_TERMS && isalpha((unsigned char)*parser->at) &&
                        parser->at[length = strspn(parser->at, name_letters)] == ':';) {
        SCOPED char *name = xstrndup(parser->at, length);
        parser->at += length + 1;
        int term = parse_level(parser, LEVEL_SUM);
        if (term == NO_TERM || !take(parser, ','))
            return term == NO_TERM ? term : expected(parser, "',' and then the result");
        parser->named[parser->names.count] = term;
        strings_add(&parser->names, name);
    }
    int result = parse_level(parser, LEVEL_SUM);
    return result == NO_TERM || !*parser->at ? result : expected(parser, "+, -, * or /");
}

bool formula_parse(const char *text, Formula *formula, Error *error)
{
    *formula = (Formula){0};
    FormulaParser parser = {text, formula, .error = error};
    int result = parse_all(&parser);
    strings_free(&parser.names);
    if (result != NO_TERM)
        formula_finish(formula, result);
    return result != NO_TERM;
}

Formula formula_of(const char *text)
{
    Formula formula;
    bool ok = formula_parse(text, &formula, IGNORE_ERROR);
    assert(ok);
    (void)ok;
    return formula;
}

void format_float(float value, Text *text)
{
    char digits[32];
    int precision = 6;
    do
        snprintf(digits, sizeof digits, "%.*g", precision++, value);
    while (strtof(digits, NULL) != value && precision <= FLT_DECIMAL_DIG);
    text_append(text, digits);
}

// `labels` has a number for each term that has been named. A term below `least` gets brackets.
// NOLINTNEXTLINE(misc-no-recursion)
static void format_term(const Formula *formula, const int *labels, int position, int least,
                        Text *text)
{
    const Term *term = &formula->terms[position];
    const uint8_t *operands = term->operands;
    if (labels[position]) {
        text_printf(text, "t%d", labels[position]);
    } else if (term->kind == TERM_INPUT) {
        text_append(text, inputs[operands[0]]);
    } else if (term->kind == TERM_NUMBER) {
        format_float(term->number, text);
    } else if (term->kind <= TERM_neg) {
        int level = term->kind / 2;
        text_append(text, level < least ? "(" : "");
        if (term->kind != TERM_neg)
            format_term(formula, labels, operands[0], level, text);
        text_printf(text, "%c", term->kind == TERM_neg ? '-' : signs[term->kind]);
        format_term(formula, labels, operands[term->kind != TERM_neg], level + 1, text);
        text_append(text, level < least ? ")" : "");
    } else {
        text_append(text, function_names.names[term->kind]);
        for (int i = 0; i < term_operand_count(term->kind); i++) {
            text_append(text, i ? "," : "(");
            format_term(formula, labels, operands[i], LEVEL_SUM, text);
        }
        text_append(text, ")");
    }
}

void formula_format(const Formula *formula, Text *text)
{
    int uses[MAX_TERMS] = {0}, labels[MAX_TERMS] = {0}, named = 0;
    for (int i = 0; i < formula->count; i++)
        for (int operand = 0; operand < term_operand_count(formula->terms[i].kind); operand++)
            uses[formula->terms[i].operands[operand]]++;
    for (int i = 0; i < formula->count; i++) {
        if (uses[i] < 2 || formula->terms[i].kind >= TERM_INPUT)
            continue;
        text_printf(text, "t%d:", ++named);
        format_term(formula, labels, i, LEVEL_SUM, text);
        text_append(text, ",");
        labels[i] = named;
    }
    format_term(formula, labels, formula->count - 1, LEVEL_SUM, text);
}

void formula_format_source(const Formula *formula, Text *text)
{
    for (int i = 0; i < formula->count; i++) {
        const Term *term = &formula->terms[i];
        text_printf(text, "t%d = formula_", i);
        if (term->kind == TERM_INPUT)
            text_printf(text, "input(%d", term->operands[0] + 1);
        else if (term->kind != TERM_NUMBER)
            text_printf(text, "%s(", function_names.names[term->kind]);
        else if (isfinite(term->number))
            text_printf(text, "number(%.9ef", term->number);
        else
            text_printf(text, "number(%s",
                        isnan(term->number) ? "NAN"
                        : term->number < 0  ? "-INFINITY"
                                            : "INFINITY");
        for (int operand = 0; operand < term_operand_count(term->kind); operand++)
            text_printf(text, "%st%d", operand ? ", " : "", term->operands[operand]);
        text_append(text, "), ");
    }
    text_printf(text, "result = t%d", formula->count - 1);
}
