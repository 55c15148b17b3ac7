// Reading a baseline, and when a slower time counts as a regression.
#include "../support.h"

#include "measure/baseline.h"

static const struct {
    BaselineTime baseline;
    double samples_us[4];
    bool regressed;
} cases[] = {
    {{100, 0, 0.05}, {104, 104, 104, 104}, false},  // within the tolerance
    {{100, 0, 0.05}, {106, 106, 106, 106}, true},   // beyond it
    {{100, 5, 0.05}, {106, 106, 106, 106}, false},  // within the baseline's noise
    {{100, 0, 0.05}, {95, 99, 150, 150}, false},    // within its own noise
    {{100, 0, 0.05}, {300, 900, 5000, 9000}, true}, // noisy, but always slower
    {{0, 0, 0.05}, {106, 106, 106, 106}, false},    // not in the baseline
};

START_TEST(a_regression_is_beyond_both_the_tolerance_and_the_noise)
{
    const double *samples = cases[_i].samples_us;
    Timing timing = {.median_us = (samples[1] + samples[2]) / 2, .sample_count = 4};
    memcpy(timing.samples_us, samples, sizeof cases[_i].samples_us);
    ck_assert(baseline_regressed(&cases[_i].baseline, &timing) == cases[_i].regressed);
}

static const char as_saved[] =
    "\xef\xbb\xbf{\"layers\": [{\"name\": \"a\", \"time_us\": 99}]}\r\n\r\n"
    "{\t\"device\": \"caf\xc3\xa9\",\r\n \"layers\": [\r\n"
    "  {\"name\": \"a\", \"spec\": \"any\", \"layer\": \"one\", \"time_us\": 1, \"spread_us\": "
    "0.5},"
    "  {\"name\": \"b\", \"spec\": \"any\", \"time_us\": 2},"
    "  {\"name\": \"c\", \"layer\": \"two\", \"time_us\": 3},"
    "  {\"name\": \"d\", \"time_us\": 4},"
    "  {\"name\": \"e\", \"spec\": \"failed\", \"time_us\": null},"
    "  {\"name\": \"f\", \"spec\": \"endless\", \"time_us\": 1e999}]}  {\"message\": \"saved\"}";

START_TEST(rows_are_found_by_spec_and_then_by_name)
{
    static const struct {
        const char *name, *spec;
        double time_us;
    } rows[] = {{"a", "any", 1}, {"b", "any", 2},   {"renamed", "any", 1}, {"a", "one", 0},
                {"c", "two", 3}, {"d", "three", 4}, {"e", "failed", 0},    {"f", "endless", 0}};
    Error error;
    char *path = scratch_file("base line \xc3\xa9.json", as_saved);
    Baseline *baseline = baseline_load(path, &error);
    assert_ok(baseline, error);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        ck_assert_double_eq(baseline_find(baseline, rows[i].name, rows[i].spec, 0).time_us,
                            rows[i].time_us);
    ck_assert_double_eq(baseline_find(baseline, "a", "any", 0).spread_us, 0.5);
    ck_assert_str_eq(baseline_device(baseline), "caf\xc3\xa9");
    baseline_free(baseline);
    free(path);

    ck_assert(
        !baseline_parse("{\"layers\": [{\"name\": \"a\", \"time_us\": \"1,5\"}]}", "f", &error));
    assert_contains(error.message, "the time_us of 'a' is text");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, rows_are_found_by_spec_and_then_by_name);
    tcase_add_loop_test(tests, a_regression_is_beyond_both_the_tolerance_and_the_noise, 0,
                        COUNT_OF(cases));
}
