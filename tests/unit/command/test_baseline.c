// When a slower time counts as a regression.
#include "../support.h"

#include "command/run/baseline.h"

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

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_regression_is_beyond_both_the_tolerance_and_the_noise, 0,
                        COUNT_OF(cases));
}
