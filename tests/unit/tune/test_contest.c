#include "../support.h"

#include "base/random.h"
#include "tune/standings.h"

static bool challenger_wins(const double *holder_us, const double *challenger_us, int rounds)
{
    Contest contest = {.count = 2, .rounds = rounds};
    memcpy(contest.contestants[0].times_us, holder_us, (size_t)rounds * sizeof(double));
    memcpy(contest.contestants[1].times_us, challenger_us, (size_t)rounds * sizeof(double));
    return contest_beats(&contest, &contest.contestants[1], &contest.contestants[0]);
}

START_TEST(a_steady_gain_shows_through_a_drifting_device)
{
    ck_assert(challenger_wins((double[]){100, 150, 200, 120, 100},
                              (double[]){95, 143, 191, 113, 96}, CONTEST_ROUNDS));
}
END_TEST

START_TEST(a_gain_must_be_sure_and_worth_having)
{
    const double holder[] = {100, 100, 100, 100, 100};
    ck_assert(!challenger_wins(holder, (double[]){70, 115, 90, 110, 85}, CONTEST_ROUNDS));
    ck_assert(!challenger_wins(holder, (double[]){99.5, 99.5, 99.5, 99.5, 99.5}, CONTEST_ROUNDS));
    ck_assert(!challenger_wins(holder, (double[]){80, 92}, 2));
}
END_TEST

START_TEST(equals_seldom_replace_each_other)
{
    Random random = {1};
    int replaced = 0;
    for (int i = 0; i < 2000; i++) {
        double times[2][CONTEST_ROUNDS];
        for (int j = 0; j < 2 * CONTEST_ROUNDS; j++)
            times[j % 2][j / 2] = 100 + 30 * random_unit(&random);
        replaced += challenger_wins(times[0], times[1], CONTEST_ROUNDS);
    }
    ck_assert_int_lt(replaced, 2000 * 7 / 100);
}
END_TEST

// The default is faster, but not beyond the noise.
static bool default_takes_over(bool incumbent)
{
    Kernel usual = {0}, tuned = {0};
    Layer layer = layer_from("fc in=1x8 out=8");
    Subject subject = {.baseline = {&usual, &layer}};
    Champion *champion = subject.champions;
    *champion =
        (Champion){{&tuned, &layer}, .recorded_us = 100, .incumbent = incumbent, .defended = true};
    Contest contest = {{{champion->candidate, {100, 100, 100, 100, 100}},
                        {subject.baseline, {70, 115, 90, 110, 85}}},
                       .count = 2,
                       .rounds = CONTEST_ROUNDS};
    standings_settle(&subject, &contest);
    return champion->candidate.kernel == &usual;
}

START_TEST(a_new_winner_is_never_slower_than_the_default)
{
    ck_assert(default_takes_over(false));
    ck_assert(!default_takes_over(true));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_steady_gain_shows_through_a_drifting_device);
    tcase_add_test(tests, a_gain_must_be_sure_and_worth_having);
    tcase_add_test(tests, equals_seldom_replace_each_other);
    tcase_add_test(tests, a_new_winner_is_never_slower_than_the_default);
}
