// The figures of a run whose times are made up, as JSON and as text.
#include "played_run.h"

#include "command/tune/json.h"
#include "ui/text/render.h"

#include <math.h>

// Each layer's trials in order, the default first; 0 is a hang.
static const double times_us[][3] = {{40, 0, 10}, {30, 20, 25}, {0, 7, 9}};

static void play_run(void)
{
    start_request(3);
    tuning.request.seed = 5;
    strings_add(&tuning.forced, "fc_gemv");
    add_layer("twice", "fc in=1x4000 out=50");
    add_layer("once", "fc in=1x4000 out=100");
    add_layer("again", "fc in=1x4000 out=50");
    add_layer("no_default", "fc in=1x4000 out=200");
    start_items();
    for (int trials = 0; trials < 9;) {
        Work work = any_work();
        for (size_t i = 0; i < 3 && work.kind == WORK_TRIAL; i++)
            if (work.item == run.items.items[i])
                finish_work(&work, times_us[i][work.item->finished.count]);
        trials += work.kind == WORK_TRIAL;
    }
    for (size_t i = 0; i < 3; i++) {
        TuneItem *item = run.items.items[i];
        item->state = ITEM_DONE;
        item->bests[0].spread_us = item->bests[0].recorded_spread_us = 0.5;
        item->bests[0].has_entry = true;
    }
    run.paused_since = 75;
    run.budget_seconds = 100;
}

// With single spaces, and without the indices. Valid until the next call.
static const char *text_of(const char *command, const cJSON *data)
{
    static Text text;
    text_clear(&text);
    char *rendered = render_text(command, data);
    for (const char *at = rendered; *at; at++) {
        if (*at == '#')
            at += strspn(at + 1, "0123456789");
        else if (*at != ' ' || at[1] != ' ')
            text_printf(&text, "%c", *at);
    }
    free(rendered);
    return text_view(&text);
}

START_TEST(the_report_counts_each_layer_as_often_as_it_occurs)
{
    play_run();
    TuneItem *once = run.items.items[1];
    once->finished.items[2].resumed = true;
    once->resumed = 1;
    // Its record is from an earlier run.
    run.items.items[2]->bests[0].recorded_us = 8;
    cJSON *report = cJSON_CreateObject();
    TuneResult result = run_result(&run);
    tune_json_result(report, &tuning.request, &result);
    tune_result_free(&result);
    const cJSON *twice = json_get(report, "layers")->child;
    ck_assert_double_eq(json_number(twice, "gflops"), 2.0 * 4000 * 50 / 10 / 1e3);
    ck_assert_double_eq(json_number(twice, "spread_us"), 0.5);
    ck_assert(cJSON_IsNull(json_get(twice->next->next, "default_time_us")));
    const cJSON *totals = json_get(report, "devices")->child;
    ck_assert_double_eq(json_number(totals, "default_time_us"), 2 * 40 + 30);
    ck_assert_double_eq(json_number(totals, "time_us"), 2 * 10 + 20);
    ck_assert_double_eq(json_number(totals, "noise"), 0.0375);
    ck_assert(!json_bool(totals, "noisy"));
    ck_assert_int_eq(json_integer(report, "winners"), 3);
    ck_assert_int_eq(json_integer(report, "failed") + json_integer(report, "unreached"), 0);
    ck_assert_double_eq(json_number(report, "budget_seconds"), 100);

    const char *text = text_of("tune", report);
    assert_contains(text, " 2 40.0 us 10.0 us 4.00x fc_gemv  bf 2 ok, 1 timeout\n");
    assert_contains(text, " 1 30.0 us 20.0 us 1.50x fc_gemv  bf 2 ok, 1 resumed\n");
    assert_contains(text, " 1 - 8.00 us - fc_gemv  bf 2 ok, 1 timeout\n");
    assert_contains(text, "no_default: its stored winner took 7.00 us in this run");
    assert_contains(text, "total 110 us 40.0 us 2.75x\n9 trials in 1:15\n");
    cJSON_Delete(report);
    end_run();
}
END_TEST

START_TEST(the_status_stars_the_saved_winner_with_its_final_time)
{
    play_run();
    // The final found the trial of 25 µs to be the faster, and didn't time the one of 20 µs again.
    TuneItem *once = run.items.items[1];
    once->bests[0].config = once->finished.items[2].config;
    once->bests[0].time_us = once->bests[0].recorded_us = 24;
    run.items.items[2]->state = ITEM_TUNING;
    run.items.items[2]->begun = 0;
    TuneProgress *progress = tuner_new_progress(&tuning.request);
    progress->budget_seconds = run.budget_seconds;
    progress->paused = true;
    controls_exchange(&run, progress);
    cJSON *status = cJSON_CreateObject();
    tune_json_progress(status, progress);
    cJSON *layers = cJSON_AddArrayToObject(status, "layers");
    vector_each (layer, &progress->items)
        tune_json_item_progress(json_append_object(layers), layer,
                                layer == progress->items.items + 1);
    ck_assert_double_eq(json_number(status, "fraction"), 0.75);
    ck_assert_double_eq(json_number(status, "trials_per_second"), 0.12);

    const char *text = text_of("tune status", status);
    assert_contains(text, "1:15 spent, 0:25 left, 0.1 trials a second\n");
    assert_contains(text, "once done 100% 0:00 30.0 us 24.0 us 1.25x fc_gemv 3 ok\n");
    assert_contains(text, "no_default tuning 11% 0:25 - 7.00 us - fc_gemv 2 ok, 1 timeout\n");
    assert_contains(text, "\n 20.0 us 0.0% 40.0 fc_gemv ");
    assert_contains(text, "\n* 24.0 us 2.1% 33.3 fc_gemv ");
    assert_contains(text, "\n 30.0 us 0.0% 26.7 fc_gemv ");
    ck_assert_uint_eq(progress->items.items[1].leaders.count, 3);
    cJSON_Delete(status);
    tune_progress_free(progress);
    end_run();
}
END_TEST

// One tunable doubles the time and another multiplies it by eight: 1 to 9 in squared logarithms.
START_TEST(importance_is_the_share_of_the_variance_of_log_times)
{
    Search search = {0};
    Space space = {.dimension_count = 4};
    for (size_t i = 0; i < space.dimension_count; i++) {
        space.dimensions[i].extent = 2;
        vector_push(&space.dimensions[i].allowed, 0);
    }
    KernelSearch *kernel = search_add_kernel(&search, "k", space);
    double shares[MAX_DIMENSIONS];
    for (uint16_t i = 0; i < 8; i++) {
        ck_assert(!importance_of(kernel, shares));
        Point point = {{0, i & 1, i >> 1 & 1, i >> 2}};
        kernel_search_record(kernel, &point, 5 * exp2(point.choice[1] + 3 * point.choice[2]));
    }
    ck_assert(importance_of(kernel, shares));
    ck_assert_double_eq_tol(shares[1], 0.1, 1e-9);
    ck_assert_double_eq_tol(shares[2], 0.9, 1e-9);
    ck_assert_double_eq_tol(shares[0] + shares[3], 0, 1e-9);
    search_free(&search);

    cJSON *status = cJSON_Parse("{\"layers\": [{\"importance\": [{\"tunable\": \"tile\", "
                                "\"share\": 0.9, \"best_value\": 16}]}]}");
    assert_contains(text_of("tune status", status), " 90% tile (best 16)\n");
    cJSON_Delete(status);
}
END_TEST

START_TEST(the_findings_of_cache_verify_give_both_times_and_each_count)
{
    cJSON *data = cJSON_Parse(
        "{\"device\": \"d\", \"ok\": 1, \"slower\": 2, \"other_devices\": 4, \"entries\": [{"
        "\"result\": \"ok\"}, {\"result\": \"ok\"}, {\"result\": \"slower\", \"layer\": \"l\", "
        "\"kernel\": \"k\", \"time_us\": 30, \"recorded_us\": 12}]}");
    const char *text = text_of("cache verify", data);
    assert_contains(text, "30.0 us now, 12.0 us in the cache\n");
    assert_contains(text, "3 entries for d, 1 ok, 2 slower; left out 4 records of other devices\n");
    cJSON_Delete(data);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_report_counts_each_layer_as_often_as_it_occurs);
    tcase_add_test(tests, the_status_stars_the_saved_winner_with_its_final_time);
    tcase_add_test(tests, importance_is_the_share_of_the_variance_of_log_times);
    tcase_add_test(tests, the_findings_of_cache_verify_give_both_times_and_each_count);
}
