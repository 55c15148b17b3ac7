// The figures that text output works out for itself, from data that no device would repeat.
#include "../support.h"

#include "ui/text/render.h"

START_TEST(a_spread_is_a_share_of_its_time)
{
    cJSON *data =
        cJSON_Parse("{\"layers\": [{\"name\": \"a\", \"kernel\": \"k\", \"time_us\": 400, "
                    "\"spread_us\": 30, \"change\": -0.125}], \"regressions\": 0}");
    char *text = render_text("bench", data);
    assert_contains(text, "+-7.5%");
    assert_contains(text, "-12.5%");
    free(text);
    cJSON_Delete(data);
}

static const struct {
    double microseconds;
    const char *text;
} times[] = {
    {0, "-"},           {9.994, "9.99 us"}, {9.996, "10.0 us"}, {999.4, "999 us"},
    {999.6, "1.00 ms"}, {45678, "45.7 ms"}, {999600, "1.00 s"}, {1.234e8, "123 s"},
};

START_TEST(a_time_has_three_digits_and_its_unit)
{
    ck_assert_str_eq(render_time(times[_i].microseconds), times[_i].text);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_spread_is_a_share_of_its_time);
    tcase_add_loop_test(tests, a_time_has_three_digits_and_its_unit, 0, COUNT_OF(times));
}
