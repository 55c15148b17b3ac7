// How a run shares its trials.
#include "played_run.h"

START_TEST(every_layer_gets_its_default_first_and_the_slowest_the_most_trials)
{
    start_run(3, "fc_gemv", 0);
    for (int i = 2; i >= 0; i--) {
        Work work = run_trial(i == 0 ? 1000 : 10);
        ck_assert_ptr_eq(work.item, run.items.items[i]);
        ck_assert(tune_config_equal(&work.config, &work.item->info.baseline));
    }
    for (int i = 0; i < 20; i++)
        ck_assert_ptr_eq(run_trial(2000).item, run.items.items[0]);
    end_run();
}
END_TEST

START_TEST(a_run_ends_after_three_layers_on_which_all_hangs)
{
    const TuneItem *smallest = start_run(5, "fc_gemv", 0);
    for (int i = 0; i < 3 * 4; i++)
        run_trial(0);
    next_work(WORK_NONE);
    assert_contains(run.items.items[4]->problem, "every trial failed (4 of them)");
    assert_contains(smallest->problem, "stopped early");
    end_run();
}
END_TEST

START_TEST(a_winner_that_fails_its_final_is_replaced_by_the_runner_up)
{
    TuneItem *item = start_run(1, "fc_gemv", 3);
    run_trial(30);
    TuneConfig fastest = run_trial(10).config, second = run_trial(20).config;
    ck_assert(tune_config_equal(&best_of_item(item)->config, &fastest));
    run_comparison(&fastest);
    const BestConfig *winner = best_of_item(item);
    ck_assert(tune_config_equal(&winner->config, &second) && winner->unsaved);
    ck_assert_double_eq(search_best_us(&item->search), 20);
    assert_contains(item->notes.items[0], "failed: it is off");
    next_work(WORK_NONE);
    end_run();
}
END_TEST

START_TEST(the_only_trial_of_a_lost_worker_goes_to_another)
{
    TuneItem *item = start_run(1, "fc_ref", 1);
    Work lost = next_work(WORK_TRIAL);
    schedule_return_trial(item, &lost.config);
    Work again = run_trial(5);
    ck_assert(tune_config_equal(&again.config, &lost.config));
    end_run();
}
END_TEST

// The journal has all that there is to try, and the entry is of a kernel that doesn't compete.
START_TEST(an_entry_that_was_set_by_hand_is_compared_with_the_journals_best)
{
    TuneItem *item = start_run(1, "fc_ref", 0);
    TuneConfig entry = item_config(&item->info, catalog_find(catalog, "fc_gemv"),
                                   item->info.variants[0].handle, &(Config){0});
    item->bests[0] = (BestConfig){entry, .was_stored = true, .stale = true,
                                  .needs_comparison = true, .has_entry = true};
    best_add_trial(item, (FinishedTrial){item->info.baseline, TRIAL_OK, 5, .resumed = true});
    run_comparison(&entry);
    ck_assert_double_eq(best_of_item(item)->time_us, 5);
    end_run();
}
END_TEST

START_TEST(a_layer_learns_from_its_eight_nearest)
{
    start_run(11, "fc_ref", 0);
    TuneItem *largest = run.items.items[10];
    item_find_similar(largest, &run.items);
    ck_assert_uint_eq(largest->search.similar.count, 8);
    for (size_t i = 0; i < 8; i++)
        ck_assert_ptr_eq(largest->search.similar.items[i], &run.items.items[9 - i]->search);
    end_run();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_layer_gets_its_default_first_and_the_slowest_the_most_trials);
    tcase_add_test(tests, a_run_ends_after_three_layers_on_which_all_hangs);
    tcase_add_test(tests, a_winner_that_fails_its_final_is_replaced_by_the_runner_up);
    tcase_add_test(tests, the_only_trial_of_a_lost_worker_goes_to_another);
    tcase_add_test(tests, an_entry_that_was_set_by_hand_is_compared_with_the_journals_best);
    tcase_add_test(tests, a_layer_learns_from_its_eight_nearest);
}
