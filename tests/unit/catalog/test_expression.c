#include "support.h"

#include "catalog/expression/expression.h"

static bool seven(Scope *scope, size_t position, int64_t *value, Error *error)
{
    (void)scope, (void)position, (void)error;
    *value = 7;
    return true;
}

static bool evaluate(const char *text, int64_t *value, Error *error)
{
    static const char *const locals[] = {"tile"};
    Layer layer =
        layer_from("conv in=2x20x9x5 out=4 k=3x1 pad=1,0,2,0 act=relu in_pad=x1:2 layout=byxf");
    Device device = {.type = DEVICE_GPU, .compute_units = 24, .capabilities = BIT(CAPABILITY_FP16)};
    bool too_large;
    Expression *expression =
        expression_parse(text, &(Names)NAMES("value", locals), &too_large, error);
    bool ok = expression &&
              expression_evaluate(expression, &(Scope){&layer, &device, seven}, value, error);
    expression_free(expression);
    return ok;
}

static const struct {
    const char *text;
    int64_t value;
} cases[] = {
    {"1 + 2 * 3 - 4 / 2", 5},
    {"10 - 3 - 2", 5},
    {"1 << 2 + 1", 8},
    {"6 & 3 == 2", 0},
    {"1 | 2 ^ 3 & 6", 1},
    {"1 || 0 && 0", 1},
    {"3 > 2 > 1", 1},
    {"(3 > 2) > 1", 0},
    {"32 <= 8 <= 1024", 0},
    {"32 <= 2048 <= 1024", 0},
    {"32 <= 8 * 8 <= 1024 && 1", 1},
    {"1 < 2 < 3 < 3", 0},
    {"4 == 4 == 4", 1},
    {"2 == 2 == 1", 0},
    {"1 <= 8 == 8 < 9", 1},
    {"2 < 1 < 1 / 0", 0},
    {"2 <= 2 != 3 >= 4", 0},
    {"(2 <= 2) != (3 >= 4)", 1},
    {"-7 / 2", -3},
    {"-7 % 2", -1},
    {"!5 + ~0 + +0x10 >> 1", 7},
    {"0 ? 1 : 0 ? 2 : 3", 3},
    {"1 ? 2 : 1 / 0", 2},
    {"0 && 1 / 0", 0},
    {"1 || 1 / 0", 1},
    {"ceil_div(7, 2) * 100 + ceil_div(-7, 2)", 397},
    {"round_up(input.f, 16)", 32},
    {"min(tile, 9) + max(-1, -2)", 6},
    {"output.y * 10 + pad.bottom", 102},
    {"input.pitch.y + input.offset", 180},
    {"input.layout == byxf && act == relu && kind == conv && weights.type == f32", 1},
    {"has(fp16) + 2 * has(subgroups) + 4 * device.gpu + device.compute_units", 29},
    {"-7 // 2 * 10 + 7 // 2", -37},
    {"-2 ** 2 + 2 ** 3 ** 2", 508},
    {"2 ** -1 == 0.5 and 7 / 2 == 3 and 7 * 1.0 / 2 == 3.5", 1},
    {"0 or 5", 5},
    {"3 and 4", 4},
    {"1 or 0 and 0", 1},
    {"0 and 1 // 0", 0},
    {"not 1 == 2", 1},
    {"not 0 and 0", 0},
    {"not not tile", 1},
    {"1 if tile > 8 else 2 if tile > 7 else 3", 3},
    {"tile in [1, 2, 3, 3 + 4, 5,] and tile not in (1, 2) and not tile in {}", 1},
    {"1 < tile in [7]", 1},
    {"tile in range(8) and tile in range(9, 0, -2) and tile not in range(0, 9, 2)", 1},
    {"tile in range(1, 7)", 0},
    {"True + True + False", 2},
    {"'a' == \"a\" != 'b' and 'a' != 1 and 'b' in ['a', 'b']", 1},
    {"min(4, 3, 2) + max(1, 2, 3, 4) + abs(-10) + int(-2.9) + 1e2 + .5 * 2", 115},
    {"last_resort < tutorial", 1},
    {"\tMIN(Input.F,\r\n Last_Resort) + (ACT == RELU) ", 11},
};

START_TEST(an_expression_means_what_it_does_in_c)
{
    int64_t value;
    Error error;
    assert_ok(evaluate(cases[_i].text, &value, &error), error);
    ck_assert_int_eq(value, cases[_i].value);
}
END_TEST

static const char *const faults[][2] = {
    {"", "expected a number"},
    {"1 +", "at the end"},
    {"(1", "expected ')'"},
    {"1 2", "expected an operator at '2'"},
    {"1 ? 2", "expected ':'"},
    {"min(1)", "expected ','"},
    {"1.5", "whole number"},
    {"'a'", "whole number"},
    {"'a", "two quotes"},
    {"'a' < 'b'", "a word used as a number"},
    {"1.5 & 1", "only integers"},
    {"1 // 0", "division by zero"},
    {"2 ** 63", "overflow"},
    {"1 in 2", "expected a list"},
    {"1 not 2", "expected 'in'"},
    {"1 if 2", "expected 'else'"},
    {"1 in range(1, 2, 0)", "step other than 0"},
    {"1 order", "expected an operator"},
    {"99999999999999999999", "whole number"},
    {"mim(1, 2)", "did you mean 'min'"},
    {"input.feet", "input.pitch.f"},
    {"tiel", "did you mean 'tile'"},
    {"has(subgroup)", "did you mean 'subgroups'"},
    {"1 % 0", "division by zero"},
    {"round_up(1, 0)", "division by zero"},
    {"9223372036854775807 + 1", "overflow"},
    {"(-9223372036854775807 - 1) / -1", "overflow"},
    {"-(-9223372036854775807 - 1)", "overflow"},
    {"round_up(9223372036854775807, 2)", "overflow"},
    {"1 << -1", "overflow"},
    {"1 >> 64", "overflow"},
    {"1 \u2212 1", "a long dash"},
    {"1 +\u00A01", "a no-break space"},
};

START_TEST(a_fault_names_its_cause)
{
    int64_t value;
    Error error;
    ck_assert(!evaluate(faults[_i][0], &value, &error));
    assert_contains(error.message, faults[_i][1]);
}
END_TEST

static bool real_and_word(Scope *scope, size_t position, ExpressionOperand *value)
{
    (void)scope;
    if (position < 2)
        *value = position ? (ExpressionOperand){OPERAND_WORD, .word = "float4"}
                          : (ExpressionOperand){OPERAND_REAL, .real = 0.25};
    return position < 2;
}

START_TEST(a_local_may_be_a_real_or_a_word)
{
    static const char *const names[] = {"N", "type", "n"};
    Names locals = NAMES("value", names);
    Scope scope = {.local = seven, .typed_local = real_and_word};
    Error error;
    Expression *expression =
        expression_parse("type == 'float4' and N * n", &locals, &(bool){0}, &error);
    ExpressionOperand value;
    assert_ok(expression_evaluate_operand(expression, &scope, &value, &error), error);
    ck_assert_double_eq(operand_real(value), 1.75);
    SCOPED Text text = {0};
    expression_append_values(expression, &scope, &locals, &text);
    ck_assert_str_eq(text.data, "type = 'float4', N = 0.25, n = 7");
    expression_free(expression);
}
END_TEST

static const char *const in_problems[][2] = {
    {"(6 & 3) == 2 and (1 < 2) | (2 < 3) and device.gpu", NULL},
    {"6 & 3 == 2", "add brackets"},
    {"2 == 6 | 3", "add brackets"},
    {"groups > 1", "'groups' is no size"},
};

START_TEST(a_problem_takes_nothing_that_could_be_misread)
{
    Error error;
    Expression *expression = expression_parse(in_problems[_i][0], &(Names){0}, &(bool){0}, &error);
    ck_assert_int_eq(expression_check_for_problem(expression, &error), !in_problems[_i][1]);
    if (in_problems[_i][1])
        assert_contains(error.message, in_problems[_i][1]);
    expression_free(expression);
}
END_TEST

static void wrap(char **text, const char *before, const char *after)
{
    char *wrapped = xasprintf("%s%s%s", before, *text, after);
    free(*text);
    *text = wrapped;
}

// Brackets nest; a chain doesn't, but is a tree as tall as it is long; a balanced sum is neither.
START_TEST(an_expression_may_reach_each_limit_but_not_pass_it)
{
    int64_t value;
    Error error;
    char *nested = xstrdup("1"), *chain = xstrdup("1"), *sum = xstrdup("1");
    for (int level = 1; level <= MAX_EXPRESSION_DEPTH + 1; level++) {
        wrap(&nested, "(", ")");
        wrap(&chain, "", " + 1 + 1");
        ck_assert_int_eq(evaluate(nested, &value, &error), level <= MAX_EXPRESSION_DEPTH);
        ck_assert_int_eq(evaluate(chain, &value, &error), level <= MAX_EXPRESSION_DEPTH);
    }
    assert_contains(error.message, "deeper than 64");
    for (int ones = 2; ones <= MAX_EXPRESSION_TERMS; ones *= 2) {
        char *half = xasprintf(" + %s)", sum);
        wrap(&sum, "(", half);
        free(half);
        ck_assert(ones < MAX_EXPRESSION_TERMS ? evaluate(sum, &value, &error) && value == ones
                                              : !evaluate(sum, &value, &error));
    }
    assert_contains(error.message, "more than 4096 operands and operators");
    free(nested);
    free(chain);
    free(sum);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_expression_may_reach_each_limit_but_not_pass_it);
    tcase_add_loop_test(tests, an_expression_means_what_it_does_in_c, 0, COUNT_OF(cases));
    tcase_add_test(tests, a_local_may_be_a_real_or_a_word);
    tcase_add_loop_test(tests, a_problem_takes_nothing_that_could_be_misread, 0,
                        COUNT_OF(in_problems));
    tcase_add_loop_test(tests, a_fault_names_its_cause, 0, COUNT_OF(faults));
}
