// Element-wise functions, comparisons and logic. Each is a formula, and fusion joins neighbours.
#include "model/lower/emit.h"

typedef enum { GIVES_REAL, GIVES_TRUTH, GIVES_LIKE_LAST } FunctionResult;

// Its operator, formula, inputs and result.
// clang-format off
#define EACH_OPERATOR(X) \
    X(Acos, "acos(in)", "D", REAL) X(Acosh, "acosh(in)", "D", REAL) \
    X(Asin, "asin(in)", "D", REAL) X(Asinh, "asinh(in)", "D", REAL) \
    X(Atan, "atan(in)", "D", REAL) X(Atanh, "atanh(in)", "D", REAL) \
    X(Cos, "cos(in)", "D", REAL) X(Cosh, "cosh(in)", "D", REAL) \
    X(Sin, "sin(in)", "D", REAL) X(Sinh, "sinh(in)", "D", REAL) X(Tan, "tan(in)", "D", REAL) \
    X(Erf, "erf(in)", "D", REAL) X(Exp, "exp(in)", "D", REAL) X(Log, "log(in)", "D", REAL) \
    X(Sqrt, "sqrt(in)", "D", LIKE_LAST) X(Reciprocal, "1/in", "D", REAL) \
    X(Ceil, "ceil(in)", "D", LIKE_LAST) X(Floor, "floor(in)", "D", LIKE_LAST) \
    X(Sign, "sign(in)", "D", LIKE_LAST) X(Softsign, "in/(1+abs(in))", "D", REAL) \
    X(Mish, "in*tanh(softplus(in))", "D", REAL) \
    X(SquaredDifference, "t:in-in2,t*t", "DD", LIKE_LAST) \
    X(Equal, "eq(in,in2)", "DD", TRUTH) X(NotEqual, "not(eq(in,in2))", "DD", TRUTH) \
    X(Less, "lt(in,in2)", "DD", TRUTH) X(LessOrEqual, "le(in,in2)", "DD", TRUTH) \
    X(Greater, "gt(in,in2)", "DD", TRUTH) X(GreaterOrEqual, "ge(in,in2)", "DD", TRUTH) \
    X(And, "and(in,in2)", "DD", TRUTH) X(Or, "or(in,in2)", "DD", TRUTH) \
    X(Xor, "xor(in,in2)", "DD", TRUTH) X(Not, "not(in)", "D", TRUTH) \
    X(IsNaN, "isnan(in)", "D", TRUTH) X(IsFinite, "lt(abs(in),inf)", "D", TRUTH) \
    X(Where, "where(in,in2,in3)", "DDD", LIKE_LAST)

#define AS_VARIANT(name, ...) FUNCTION_##name,
#define AS_DEFINITION(name, text, inputs, result) {text, GIVES_##result},
#define AS_ROW(name, text, inputs, result) {#name, apply, inputs, NULL, FUNCTION_##name},
enum { EACH_OPERATOR(AS_VARIANT) };
// clang-format on

static Operand apply(Lowering *lowering)
{
    static const struct {
        const char *text;
        FunctionResult result;
    } definitions[] = {EACH_OPERATOR(AS_DEFINITION)};
    Operand operands[MAX_TERM_OPERANDS] = {0};
    size_t count = 0;
    for (; count < MAX_TERM_OPERANDS && lowering_has_input(lowering, count); count++)
        operands[count] = lowering_input(lowering, count);
    FunctionResult result = definitions[lowering->variant].result;
    bool integer =
        result == GIVES_TRUTH || (result == GIVES_LIKE_LAST && operands[count - 1].array.integer);
    if (integer && lowering->variant == FUNCTION_Sqrt)
        return emit_formula(lowering, "trunc(sqrt(in+0.25))", operands, count, true);
    return emit_formula(lowering, definitions[lowering->variant].text, operands, count, integer);
}

// Exporters use these on masks.
static Operand bitwise(Lowering *lowering)
{
    if (lowering_input_element(lowering, 0) != ELEMENT_BOOL)
        return lowering_unsupported(lowering, "it runs only on booleans");
    return apply(lowering);
}

// A power is slow, and the commonest ones have exact equivalents.
static Operand power(Lowering *lowering)
{
    Operand base = lowering_input(lowering, 0), exponent = lowering_input(lowering, 1);
    const Array *array = &exponent.array;
    bool known = exponent.kind == OPERAND_CONSTANT && array->data && array_count(array) == 1 &&
                 array->shape.rank <= base.array.shape.rank &&
                 !lowering->from_input[lowering->node->inputs.items[1]];
    double value = known ? array_real(array, 0) : 0;
    const char *text = value == 2 ? "in*in" : value == 3 ? "in*in*in" : value == 1 ? "in" : NULL;
    if (!text && !base.array.integer)
        text = value == 0.5    ? "sqrt(in)"
               : value == -0.5 ? "1/sqrt(in)"
               : value == -1   ? "1/in"
                               : NULL;
    if (text)
        return emit_wrap(lowering, EMIT_FORMULA(lowering, base.array.integer, text, base));
    // A device's power may fall just short of a whole number.
    text = base.array.integer
               ? "t:pow(in,in2),trunc(where(lt(abs(t-round(t)),abs(t)*2e-6),round(t),t))"
               : "pow(in,in2)";
    return emit_wrap(lowering, EMIT_FORMULA(lowering, base.array.integer, text, base, exponent));
}

static Operand modulo(Lowering *lowering)
{
    Operand a = lowering_input(lowering, 0);
    return EMIT_FORMULA(lowering, a.array.integer,
                        node_integer(lowering->node, "fmod", 0) ? "fmod(in,in2)" : "mod(in,in2)", a,
                        lowering_input(lowering, 1));
}

static Operand round_off(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    bool away = node_says(lowering->node, "mode", "half_away_from_zero");
    return x.array.integer
               ? x
               : EMIT_FORMULA(lowering, false,
                              away ? "t:trunc(in),where(eq(abs(in-t),0.5),t+sign(in),round(in))"
                                   : "round(in)",
                              x);
}

static Operand is_infinite(Lowering *lowering)
{
    bool above = node_integer(lowering->node, "detect_positive", 1),
         below = node_integer(lowering->node, "detect_negative", 1);
    const char *text = above && below ? "eq(abs(in),inf)"
                       : above        ? "eq(in,inf)"
                       : below        ? "eq(in,-inf)"
                                      : "lt(in,in)";
    return EMIT_FORMULA(lowering, true, text, lowering_input(lowering, 0));
}

static Operand shrink(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    return EMIT_FORMULA(lowering, x.array.integer,
                        "where(lt(in,-in2),in+in3,where(gt(in,in2),in-in3,0))", x,
                        emit_scalar(lowering, node_real(lowering->node, "lambd", 0.5)),
                        emit_scalar(lowering, node_real(lowering->node, "bias", 0)));
}

static Operand triangle(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    const Shape *shape = &x.array.shape;
    if (shape->rank < 2)
        return lowering_invalid(lowering, "its input is not a matrix");
    Operand rows = emit_positions(lowering, shape->size[shape->rank - 2], 0, 2);
    Operand columns = emit_positions(lowering, shape->size[shape->rank - 1], 1, 2);
    Operand diagonal = emit_scalar(lowering, lowering_real(lowering, "k", 1, 0));
    return EMIT_FORMULA(lowering, x.array.integer,
                        node_integer(lowering->node, "upper", 1) ? "where(ge(in3-in2,in4),in,0)"
                                                                 : "where(le(in3-in2,in4),in,0)",
                        x, rows, columns, diagonal);
}

// clang-format off
const Operator function_operators[] = {
    EACH_OPERATOR(AS_ROW)
    {"BitwiseAnd", bitwise, "DD", NULL, FUNCTION_And},
    {"BitwiseNot", bitwise, "D", NULL, FUNCTION_Not},
    {"BitwiseOr", bitwise, "DD", NULL, FUNCTION_Or},
    {"BitwiseXor", bitwise, "DD", NULL, FUNCTION_Xor},
    {"IsInf", is_infinite, "D", "detect_negative detect_positive"},
    {"Mod", modulo, "DD", "fmod"},
    {"Pow", power, "DD"},
    {"Round", round_off, "D", "mode=half_to_even|half_away_from_zero"},
    {"Shrink", shrink, "D", "bias lambd"},
    {"Trilu", triangle, "Ds", "upper"},
    {0},
};
// clang-format on
