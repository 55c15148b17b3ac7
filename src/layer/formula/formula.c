#include "layer/formula/formula.h"

#include <math.h>
#include <string.h>

#define AS_NAME(name, ...) #name,
#define AS_TRAITS(name, operands, value, roundings) {operands, roundings},
#define AS_CASE(name, operands, value, roundings) \
    case TERM_##name:                             \
        return value;

static const char *const names[] = {EACH_FUNCTION(AS_NAME)};
static const struct {
    int operands, roundings;
} traits[TERM_NUMBER + 1] = {EACH_FUNCTION(AS_TRAITS)};

const Names function_names = NAMES("function", names);

int term_operand_count(TermKind kind)
{
    return traits[kind].operands;
}

int term_roundings(TermKind kind)
{
    return traits[kind].roundings;
}

static double floored_remainder(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// To a type with that many bits after the point, and that range of exponents.
static double round_to_bits(double value, int bits, int least, int most)
{
    if (value == 0 || !isfinite(value))
        return value;
    int unit = (ilogb(value) > least ? ilogb(value) : least) - bits;
    double rounded = ldexp(nearbyint(ldexp(value, -unit)), unit);
    return fabs(rounded) < ldexp(2, most) ? rounded : copysign(INFINITY, value);
}

double term_apply(TermKind kind, const double operands[MAX_TERM_OPERANDS])
{
    double a = operands[0], b = operands[1], c = operands[2];
    switch (kind) {
        EACH_FUNCTION(AS_CASE)
    default:
        return NAN;
    }
}

static int add_term(Formula *formula, Term term)
{
    for (int i = 0; i < formula->count; i++) // by its bits, so that -0 isn't 0
        if (memcmp((const char *)&formula->terms[i], (const char *)&term, sizeof term) == 0)
            return i;
    if (formula->count == MAX_TERMS)
        return NO_TERM;
    formula->terms[formula->count] = term;
    return formula->count++;
}

int formula_add_input(Formula *formula, int input)
{
    return add_term(formula, (Term){TERM_INPUT, {(uint8_t)input}});
}

int formula_add_number(Formula *formula, float number)
{
    return add_term(formula, (Term){TERM_NUMBER, .number = isnan(number) ? NAN : number});
}

int formula_add_function(Formula *formula, TermKind kind, const int *operands)
{
    Term term = {(uint8_t)kind};
    for (int i = 0; i < term_operand_count(kind); i++) {
        if (operands[i] == NO_TERM)
            return NO_TERM;
        term.operands[i] = (uint8_t)operands[i];
    }
    // The text can't tell the two apart.
    const Term *first = &formula->terms[term.operands[0]];
    if (kind == TERM_neg && first->kind == TERM_NUMBER)
        return formula_add_number(formula, -first->number);
    return add_term(formula, term);
}

typedef struct {
    Formula *to;
    const Formula *from;
    const int *inputs; // NULL keeps them
    bool copied[MAX_TERMS];
    int copies[MAX_TERMS];
} TermCopying;

static int copy_term(TermCopying *copying, int position) // NOLINT(misc-no-recursion)
{
    if (copying->copied[position])
        return copying->copies[position];
    const Term *term = &copying->from->terms[position];
    int operands[MAX_TERM_OPERANDS] = {0}, copy;
    for (int i = 0; i < term_operand_count(term->kind); i++)
        operands[i] = copy_term(copying, term->operands[i]);
    if (term->kind == TERM_INPUT && copying->inputs)
        copy = copying->inputs[term->operands[0]];
    else if (term->kind >= TERM_INPUT)
        copy = add_term(copying->to, *term);
    else
        copy = formula_add_function(copying->to, term->kind, operands);
    copying->copied[position] = true;
    return copying->copies[position] = copy;
}

int formula_add_formula(Formula *formula, const Formula *other, const int *inputs)
{
    return copy_term(&(TermCopying){formula, other, inputs}, other->count - 1);
}

void formula_finish(Formula *formula, int result)
{
    Formula all = *formula;
    *formula = (Formula){0};
    copy_term(&(TermCopying){formula, &all}, result);
}

uint32_t formula_inputs(const Formula *formula)
{
    uint32_t inputs = 0;
    for (int i = 0; i < formula->count; i++)
        inputs |= formula->terms[i].kind == TERM_INPUT ? BIT(formula->terms[i].operands[0]) : 0;
    return inputs;
}

double formula_evaluate(const Formula *formula, const double *inputs)
{
    double values[MAX_TERMS], value = 0;
    values[0] = 0;
    for (int i = 0; i < formula->count; i++) {
        const Term *term = &formula->terms[i];
        const uint8_t *at = term->operands;
        if (term->kind >= TERM_INPUT)
            value = term->kind == TERM_INPUT ? inputs[at[0]] : term->number;
        else
            value = term_apply(term->kind, (double[]){values[at[0]], values[at[1]], values[at[2]]});
        values[i] = value;
    }
    return value;
}
