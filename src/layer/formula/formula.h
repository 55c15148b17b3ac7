// What a `chain` computes from its inputs, element by element: "in*sigmoid(in2)+1". It is plain
// data, and tunescope-layers(5) defines its text.
#pragma once

#include "base/names.h"

#include <stdint.h>

// Each function's name, operands, value, and how many roundings of a float a device may be off by.
// A truth is 1 or 0. kernels/include/formula.cl has them for the device.
// clang-format off
#define EACH_FUNCTION(X) \
    X(add, 2, a + b, 0) X(sub, 2, a - b, 0) X(mul, 2, a * b, 0) X(div, 2, a / b, 3) \
    X(neg, 1, -a, 0) X(abs, 1, fabs(a), 0) X(sign, 1, a > 0 ? 1 : a < 0 ? -1 : a, 0) \
    X(min, 2, a < b || isnan(a) ? a : b, 0) X(max, 2, a > b || isnan(a) ? a : b, 0) \
    X(mod, 2, floored_remainder(a, b), 0) X(fmod, 2, fmod(a, b), 0) \
    X(quotient, 2, trunc(trunc(a) / trunc(b)), 0) \
    X(floor, 1, floor(a), 0) X(ceil, 1, ceil(a), 0) X(round, 1, nearbyint(a), 0) \
    X(trunc, 1, trunc(a), 0) X(exact, 1, fabs(a) < 0x1p24 ? a : NAN, 0) \
    X(f16, 1, round_to_bits(a, 10, -14, 15), 0) X(bf16, 1, round_to_bits(a, 7, -126, 127), 0) \
    X(eq, 2, a == b, 0) X(lt, 2, a < b, 0) X(le, 2, a <= b, 0) X(gt, 2, a > b, 0) \
    X(ge, 2, a >= b, 0) X(isnan, 1, a != a, 0) X(not, 1, a == 0, 0) \
    X(and, 2, a != 0 && b != 0, 0) X(or, 2, a != 0 || b != 0, 0) \
    X(xor, 2, (a != 0) != (b != 0), 0) X(where, 3, a != 0 ? b : c, 0) \
    X(sqrt, 1, sqrt(a), 3) X(pow, 2, pow(a, b), 16) X(exp, 1, exp(a), 3) \
    X(expm1, 1, expm1(a), 3) X(log, 1, log(a), 3) X(erf, 1, erf(a), 4) \
    X(sin, 1, sin(a), 4) X(cos, 1, cos(a), 4) X(tan, 1, tan(a), 5) \
    X(asin, 1, asin(a), 4) X(acos, 1, acos(a), 4) X(atan, 1, atan(a), 5) \
    X(sinh, 1, sinh(a), 4) X(cosh, 1, cosh(a), 4) X(tanh, 1, tanh(a), 5) \
    X(asinh, 1, asinh(a), 4) X(acosh, 1, acosh(a), 4) X(atanh, 1, atanh(a), 5) \
    X(sigmoid, 1, 1 / (1 + exp(-a)), 7) X(softplus, 1, fmax(a, 0) + log1p(exp(-fabs(a))), 6)

#define AS_TERM_KIND(name, ...) TERM_##name,
typedef enum { EACH_FUNCTION(AS_TERM_KIND) TERM_INPUT, TERM_NUMBER } TermKind;
// clang-format on

enum { MAX_TERMS = 64, MAX_TERM_OPERANDS = 3, FORMULA_MAX_INPUTS = 8, NO_TERM = -1 };

typedef struct {
    uint8_t kind;                        // a TermKind
    uint8_t operands[MAX_TERM_OPERANDS]; // earlier terms; for an input, its position
    float number;
} Term;

// No two terms are alike. Once it is finished, the last is the result and needs all the others.
typedef struct {
    int count;
    Term terms[MAX_TERMS];
} Formula;

extern const Names function_names;

int term_operand_count(TermKind kind);
int term_roundings(TermKind kind);
// Of a function.
double term_apply(TermKind kind, const double operands[MAX_TERM_OPERANDS]);

// These give the term's position, or NO_TERM if there is no room or an operand is NO_TERM.
int formula_add_input(Formula *formula, int input);
int formula_add_number(Formula *formula, float number);
int formula_add_function(Formula *formula, TermKind kind, const int *operands);
// Adds what `other` computes from the terms in `inputs`, which has one for each of its inputs.
int formula_add_formula(Formula *formula, const Formula *other, const int *inputs);
// Keeps what the result needs, in an order that depends on nothing else.
void formula_finish(Formula *formula, int result);

// A bit for each input that it reads.
uint32_t formula_inputs(const Formula *formula);
// In double throughout.
double formula_evaluate(const Formula *formula, const double *inputs);

// text.c
bool formula_parse(const char *text, Formula *formula, Error *error);
// For text that is part of the program.
Formula formula_of(const char *text);
void formula_format(const Formula *formula, Text *text);
// "t0 = formula_input(1), t1 = formula_exp(t0), result = t1", for kernels.
void formula_format_source(const Formula *formula, Text *text);
// The fewest digits that read back as the same float.
void format_float(float value, Text *text);
