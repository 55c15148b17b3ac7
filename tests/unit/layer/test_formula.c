#include "../support.h"

#include "base/random.h"
#include "layer/spec.h"
#include "reference/compute.h"
#include "reference/reference.h"

#include <math.h>

static char *spelling(const Formula *formula)
{
    Text text = {0};
    formula_format(formula, &text);
    return text_take(&text);
}

START_TEST(a_formula_has_one_spelling_and_its_value)
{
    static const struct {
        const char *typed, *printed;
        double value; // with 3 and -2
    } table[] = {
        {"IN - (in2 - 1)", "in-(in2-1)", 6},
        {"(in-in2)-1", "in-in2-1", 4},
        {"in/(in2*2)", "in/(in2*2)", -0.75},
        {"-(in+in2)*-(2)", "-(in+in2)*-2", 2},
        {"(in+1)*(in+1)", "t1:in+1,t1*t1", 16},
        {"sum: in+in2, unused: in*9, where( gt(sum, 0), mod(in, in2), 1e3)",
         "where(gt(in+in2,0),mod(in,in2),1000)", -1},
        {"quotient(in,in2)+round(2.5)+f16(2049)", "quotient(in,in2)+round(2.5)+f16(2049)", 2049},
        {"max(-inf,in2)", "max(-inf,in2)", -2},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        SCOPED char *spec = xasprintf("chain in=1x2 expr=%s in2=1x1", table[i].typed);
        Layer layer = layer_from(spec);
        SCOPED char *printed = spelling(&layer.formula);
        ck_assert_str_eq(printed, table[i].printed);
        ck_assert_double_eq(formula_evaluate(&layer.formula, (double[]){3, -2}), table[i].value);
    }
}
END_TEST

START_TEST(any_formula_reads_back_as_itself)
{
    Random random = {1};
    for (int round = 0; round < 2000; round++) {
        Formula formula = {0};
        int last = formula_add_input(&formula, 0);
        formula_add_number(&formula, (float)(random_unit(&random) - 0.5));
        for (int64_t i = random_between(&random, 0, MAX_TERMS - 3); i > 0; i--) {
            int operands[MAX_TERM_OPERANDS];
            for (int j = 0; j < MAX_TERM_OPERANDS; j++)
                operands[j] = random_next(&random) % 2
                                  ? last
                                  : (int)random_between(&random, 0, formula.count - 1);
            uint64_t kinds = random_next(&random) % 2 ? TERM_abs : TERM_INPUT;
            last =
                formula_add_function(&formula, (TermKind)(random_next(&random) % kinds), operands);
        }
        formula_finish(&formula, last);
        SCOPED char *text = spelling(&formula);
        Formula parsed = formula_of(text);
        ck_assert_msg(memcmp((char *)&parsed, (char *)&formula, sizeof parsed) == 0, "%s", text);
    }
}
END_TEST

START_TEST(a_wrong_formula_is_refused_with_its_cause)
{
    SCOPED Text deep = {0}, long_sum = {0};
    for (int i = 0; i < 5000; i++) {
        text_append(&deep, "(");
        text_append(&long_sum, "in+");
    }
    const char *const table[][2] = {
        {"in+", "a function at the end"},
        {"in*in3", "reads in3"},
        {"erff(in)", "erf"},
        {"pow(in)", "pow takes 2 operands"},
        {"(in", "expected ')'"},
        {"in^2", "at '^2'"},
        {"in*1e39", "a float can hold"},
        {"t:in", "and then the result"},
        {deep.data, "less nesting"},
        {long_sum.data, "limit of 64 terms"},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        SCOPED char *spec = xasprintf("chain in=1x2 expr=%s", table[i][0]);
        Layer layer;
        Error error;
        ck_assert(!spec_parse(spec, &layer, &error));
        ck_assert_msg(strstr(error.message, table[i][1]), "%s", error.message);
    }
}
END_TEST

START_TEST(an_activations_formula_is_that_activation)
{
    Activation activation = {(ActivationFunction)_i, 0.3F, 1.5F};
    Formula formula = activation_formula(&activation);
    for (int step = -20; step <= 20; step++) {
        float value = (float)step / 3;
        double x = value;
        compute_activation(&activation, &value, 1, NULL);
        ck_assert_double_eq_tol(formula_evaluate(&formula, &x), value, 1e-6);
    }
}
END_TEST

// Verification may leave out elements, but never so many that a wrong kernel passes.
START_TEST(a_chain_is_verified_on_most_of_its_elements)
{
    static const char *const formulas[] = {
        "log(in)*sqrt(in2)", "acos(in)+in2", "log(in-500)+in2",           "exp(in*200)+in2",
        "floor(in/0.3)-in2", "1/(in-in2)",   "where(gt(in,0),in2,-3e38)", "pow(in,in2)",
    };
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        SCOPED char *spec = xasprintf("chain in=1x1000 in2=1x1000 expr=%s", formulas[i]);
        Layer layer = layer_from(spec);
        SCOPED Reference *reference = xmalloc(reference_bytes(&layer));
        ck_assert(reference_compute(reference, &layer, 1, NULL, IGNORE_ERROR));
        float output[1000];
        memcpy(output, reference_values(reference, BUFFER_OUTPUT), sizeof output);
        OutputErrors errors;
        ck_assert_msg(compare_output(reference, &layer, output, 1e-4, &errors), "%s", spec);
        for (size_t j = 0; j < COUNT_OF(output); j++)
            output[j] = isfinite(output[j]) ? output[j] * 0.999F : 0;
        compare_output(reference, &layer, output, 1e-4, &errors);
        ck_assert_msg(errors.wrong > 650, "%s: %d", spec, (int)errors.wrong);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_formula_has_one_spelling_and_its_value);
    tcase_add_test(tests, any_formula_reads_back_as_itself);
    tcase_add_test(tests, a_wrong_formula_is_refused_with_its_cause);
    tcase_add_test(tests, a_chain_is_verified_on_most_of_its_elements);
    tcase_add_loop_test(tests, an_activations_formula_is_that_activation, 0, ACT_COUNT);
}
