#include "support.h"

#include "reference/expected.h"

#include <math.h>

enum { COUNT = 1500 };

// Whether a buffer of ones passes, where one element is `got` and should be `want`.
static bool passes(ElementRule rule, ScalarValue got, ScalarValue want, Error *error)
{
    static char contents[2][COUNT * 8];
    ScalarType type = rule.type.scalar;
    for (size_t i = 0; i < COUNT; i++) {
        scalar_store(type, contents[0], i, i == COUNT - 1 ? got : 1);
        scalar_store(type, contents[1], i, i == COUNT - 1 ? want : 1);
    }
    return expected_compare(&rule, &(ExpectedContent){COUNT * scalar_bytes(type), contents[1]},
                            contents[0], "y", &(double){0}, error);
}

START_TEST(reals_pass_within_the_tolerance_and_specials_only_for_their_like)
{
    ElementRule rule = {{(ScalarType)_i, 1}, 0.25, 0.125};
    Error error;
    ck_assert(passes(rule, 8 + 1.125, 8, &error) && passes(rule, -0.125, 0, &error));
    ck_assert(!passes(rule, 8 + 1.5, 8, &error));
    ck_assert_str_eq(error.message,
                     "1 of 1500 values of y are wrong; the first, at 1499, is 9.5 but should be 8");
    ck_assert(passes(rule, -NAN, NAN, &error) && passes(rule, INFINITY, INFINITY, &error));
    ck_assert(!passes(rule, NAN, 1, &error) && !passes(rule, 1, NAN, &error));
    ck_assert(!passes(rule, 1, INFINITY, &error) && !passes(rule, -INFINITY, INFINITY, &error));
    ck_assert(passes(rule, -0.0, 0, &error));
    rule.same_bytes = true;
    ck_assert(!passes(rule, -0.0, 0, &error));
}

START_TEST(integers_are_exact_up_to_their_largest)
{
    ScalarType type = (ScalarType)_i;
    ScalarValue largest = ldexpl(1, 8 * (int)scalar_bytes(type) - !(type % 2)) - 1;
    ck_assert(scalar_holds(type, largest) && !scalar_holds(type, largest + 1) &&
              !scalar_holds(type, 0.5));
    ck_assert(!passes((ElementRule){{type, 1}}, largest - 1, largest, IGNORE_ERROR));
    ck_assert(passes((ElementRule){{type, 1}, 1}, largest - 1, largest, IGNORE_ERROR));
    ck_assert(!passes((ElementRule){{type, 1}, 1}, largest - 2, largest, IGNORE_ERROR));
}

START_TEST(the_padding_of_a_vector_of_three_is_free)
{
    ck_assert(passes((ElementRule){{SCALAR_FLOAT, 3}}, NAN, 1, IGNORE_ERROR));
    ck_assert(!passes((ElementRule){{SCALAR_FLOAT, 4}}, NAN, 1, IGNORE_ERROR));
}

START_TEST(a_few_huge_values_dont_widen_the_tolerance)
{
    float values[] = {3, -3, 3, -3, NAN, 3, 3, 3};
    VectorType type = {SCALAR_FLOAT, 1};
    ck_assert_double_eq_tol(expected_usual_size(type, (char *)values, sizeof values), 3, 1e-9);
    values[0] = 1e30f;
    ck_assert_double_eq_tol(expected_usual_size(type, (char *)values, sizeof values), 16, 1e-9);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reals_pass_within_the_tolerance_and_specials_only_for_their_like,
                        SCALAR_HALF, SCALAR_TYPE_COUNT);
    tcase_add_loop_test(tests, integers_are_exact_up_to_their_largest, 0, SCALAR_HALF);
    tcase_add_test(tests, the_padding_of_a_vector_of_three_is_free);
    tcase_add_test(tests, a_few_huge_values_dont_widen_the_tolerance);
}
