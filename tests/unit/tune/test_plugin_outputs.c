#include "../support.h"

#include "openvino/outputs.h"

#include <math.h>

enum { COUNT = 4 };

#define COMPILED(precision, ...)                              \
    (&(OvCompiled){{&(OvLayer){.output = {precision}}, 1, 1}, \
                   {&(OvOutput){(char[]){"y"}, (float[COUNT]){__VA_ARGS__}, COUNT}, 1, 1}})

START_TEST(the_tolerance_fits_the_precision)
{
    const OvCompiled *rounded = COMPILED("F16", 1.01F, -2, 3, 0.01F);
    ck_assert(openvino_output_error(COMPILED("F16", 1, -2, 3, 0), rounded, NULL) < 1);
    SCOPED char *where = NULL;
    ck_assert(openvino_output_error(COMPILED("F32", 1, -2, 3, 0.01F), rounded, &where) > 1);
    ck_assert_str_eq(where, "element 0 of the output 'y' is 1.01, and was 1");
    ck_assert(openvino_output_error(rounded, COMPILED("F16", 1.2F, -2, 3, 0), NULL) > 1);
    ck_assert(openvino_output_error(rounded, COMPILED("F16", 1, -2, 3, NAN), NULL) > 1);
}
END_TEST

START_TEST(outputs_that_cannot_show_a_fault_are_called_blind)
{
    const OvCompiled *other = COMPILED("F32", 5, 6, 7, 8);
    const OvCompiled *blind[] = {
        COMPILED("F32", 0, 0, 0, 0), COMPILED("F32", 0.25F, 0.25F, 0.25F, 0.25F),
        COMPILED("F32", 0, 1, 1e-9F, 0), COMPILED("F32", NAN, INFINITY, NAN, NAN), other};
    for (size_t i = 0; i < COUNT_OF(blind); i++)
        ck_assert_ptr_nonnull(openvino_outputs_blind(blind[i], other));
    ck_assert_ptr_null(openvino_outputs_blind(COMPILED("F32", 0.1F, 0.2F, 0.3F, 0.4F), other));
    ck_assert_ptr_null(openvino_outputs_blind(COMPILED("F32", 1e-6F, 2e-6F, 0, 0), other));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_tolerance_fits_the_precision);
    tcase_add_test(tests, outputs_that_cannot_show_a_fault_are_called_blind);
}
