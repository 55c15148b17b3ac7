#include "../support.h"

#include "base/random.h"
#include "tune/winner/winner.h"

static bool challenger_wins(const double *current_us, const double *challenger_us, int rounds)
{
    Comparison comparison = {.count = 2, .rounds = rounds};
    memcpy(comparison.finalists[0].times_us, current_us, (size_t)rounds * sizeof(double));
    memcpy(comparison.finalists[1].times_us, challenger_us, (size_t)rounds * sizeof(double));
    return comparison_beats(&comparison, &comparison.finalists[1], &comparison.finalists[0]);
}

START_TEST(a_steady_gain_shows_through_a_drifting_device)
{
    ck_assert(challenger_wins((double[]){100, 150, 200, 120, 100},
                              (double[]){95, 143, 191, 113, 96}, COMPARISON_ROUNDS));
}
END_TEST

START_TEST(a_gain_must_be_sure_and_worth_having)
{
    const double current[] = {100, 100, 100, 100, 100};
    ck_assert(!challenger_wins(current, (double[]){70, 115, 90, 110, 85}, COMPARISON_ROUNDS));
    ck_assert(
        !challenger_wins(current, (double[]){99.5, 99.5, 99.5, 99.5, 99.5}, COMPARISON_ROUNDS));
    ck_assert(!challenger_wins(current, (double[]){80, 92}, 2));
}
END_TEST

START_TEST(equals_seldom_replace_each_other)
{
    Random random = {1};
    int replaced = 0;
    for (int i = 0; i < 2000; i++) {
        double times[2][COMPARISON_ROUNDS];
        for (int j = 0; j < 2 * COMPARISON_ROUNDS; j++)
            times[j % 2][j / 2] = 100 + 30 * random_unit(&random);
        replaced += challenger_wins(times[0], times[1], COMPARISON_ROUNDS);
    }
    ck_assert_int_lt(replaced, 2000 * 7 / 100);
}
END_TEST

// The default is faster, but not beyond the noise.
static bool default_takes_over(bool was_stored)
{
    TuneKernel usual = {"usual"}, tuned = {"tuned"};
    TuneItem item = {{&(TuneTarget){0}, .variant_count = 1}};
    item.info.baseline = (TuneConfig){&usual, item.info.variants};
    search_add_kernel(&item.search, usual.name, (Space){0});
    vector_push(&item.finished, (FinishedTrial){item.info.baseline, .time_us = 120});
    BestConfig *best = item.bests;
    *best = (BestConfig){{&tuned, item.info.variants},
                         .recorded_us = 100,
                         .was_stored = was_stored,
                         .needs_comparison = true};
    Comparison comparison = {
        {{best->config, {100, 100, 100, 100, 100}}, {item.info.baseline, {70, 115, 90, 110, 85}}},
        .count = 2,
        .rounds = COMPARISON_ROUNDS};
    best_apply_comparison(&item, &comparison);
    vector_free(&item.finished);

    search_free(&item.search);
    return best->config.kernel == &usual;
}

START_TEST(a_new_winner_is_never_slower_than_the_default)
{
    ck_assert(default_takes_over(false));
    ck_assert(!default_takes_over(true));
}
END_TEST

// Each variant has a best that won a final, and one more trial: in the first variant the
// default, which is slower, and in the others a faster one.
typedef struct {
    TuneKernel kernels[2 * MOST_VARIANTS];
    TuneItem item;
} Field;

static Field *field_new(const Device *device, size_t variant_count)
{
    Field *field = xcalloc(1, sizeof *field);
    TuneItem *item = &field->item;
    *item = (TuneItem){.info.device = device};
    item->info.baseline = (TuneConfig){&field->kernels[1], item->info.variants};
    for (size_t i = 0; i < variant_count; i++) {
        TuneConfig first = {&field->kernels[2 * i], &item->info.variants[i]};
        TuneConfig second = {first.kernel + 1, first.variant};
        double held_us = i == 0 ? 125 : 120 + (double)i;
        item->bests[i] =
            (BestConfig){first, held_us, .recorded_us = held_us, .needs_comparison = true};
        vector_push(&item->finished,
                    ((FinishedTrial){first, TRIAL_OK, held_us, .confirmed = true}));
        vector_push(&item->finished,
                    ((FinishedTrial){second, TRIAL_OK, i ? 110 - (double)i : 130}));
    }
    return field;
}

static void field_free(Field *field)
{
    vector_free(&field->item.finished);
    free(field);
}

START_TEST(a_comparison_that_times_the_default_again_lets_it_win_its_own_variant)
{
    Field *field = field_new(&(Device){.type = DEVICE_CPU}, 3);
    TuneItem *item = &field->item;
    Comparison comparison = {0};
    ck_assert(finalists_pick_challenge(item, &comparison));
    ck_assert(comparison_find(&comparison, &item->info.baseline));
    ck_assert(comparison_find(&comparison, &item->bests[0].config));
    ck_assert(comparison_find(&comparison, &best_of_item(item)->config));
    field_free(field);
}
END_TEST

START_TEST(a_crowded_final_has_room_for_the_default)
{
    Field *field = field_new(&(Device){.type = DEVICE_CPU}, 5);
    Comparison comparison = {0};
    ck_assert(finalists_pick(&field->item, &comparison));
    ck_assert(comparison_find(&comparison, &field->item.info.baseline));
    field_free(field);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_steady_gain_shows_through_a_drifting_device);
    tcase_add_test(tests, a_gain_must_be_sure_and_worth_having);
    tcase_add_test(tests, equals_seldom_replace_each_other);
    tcase_add_test(tests, a_new_winner_is_never_slower_than_the_default);
    tcase_add_test(tests, a_comparison_that_times_the_default_again_lets_it_win_its_own_variant);
    tcase_add_test(tests, a_crowded_final_has_room_for_the_default);
}
