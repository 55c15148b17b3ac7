#include "support.h"

#include "base/json.h"
#include "base/lookalike.h"
#include "base/map.h"
#include "base/number.h"
#include "base/task.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

START_TEST(a_map_takes_integers_too)
{
    Map map = {0};
    for (uint64_t i = 0; i < 2000; i++)
        ck_assert(map_add_integer(&map, i % 1000 << 54, &(size_t){i}) == (i < 1000));
    ck_assert_uint_eq(map.count, 1000);
    for (size_t i = 0, value; i < 1000; i++)
        ck_assert(map_get_integer(&map, (uint64_t)i << 54, &value) && value == i);
    ck_assert(!map_get_integer(&map, 1, NULL));
    map_free(&map);
}
END_TEST

START_TEST(a_map_keeps_every_key_as_it_grows)
{
    Map map = {0};
    char key[32];
    for (size_t i = 0; i < 2000; i++) {
        snprintf(key, sizeof key, "key %zu", i % 1000);
        map_set(&map, key, i);
    }
    ck_assert_uint_eq(map.count, 1000);
    for (size_t i = 0, value; i < 1000; i++) {
        snprintf(key, sizeof key, "key %zu", i);
        ck_assert(map_get(&map, key, &value) && value == i + 1000);
    }
    ck_assert(!map_get(&map, "key", NULL));
    map_free(&map);
}
END_TEST

START_TEST(a_duration_has_a_unit_and_is_positive)
{
    static const char *const good[] = {"90", "90s", "1.5m", "90000ms", "0.025H"};
    static const char *const bad[] = {"", "s", "0s", "-1s", "3 s", "3x", "nan", "inf", "1e9h"};
    double seconds;
    Error error;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_ok(number_parse_duration(good[i], &seconds, &error), error);
        ck_assert_double_eq_tol(seconds, 90, 1e-9);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!number_parse_duration(bad[i], &seconds, &error), "%s", bad[i]);
}
END_TEST

START_TEST(a_long_message_is_cut_between_characters)
{
    Text accents = {0};
    for (int i = 0; i < 2000; i++)
        text_append(&accents, "\xC3\xA9");
    Error error;
    error_set(&error, ERROR_INPUT, "%s", accents.data);
    ck_assert_uint_eq(strlen(error.message), sizeof error.message - 2);
    text_free(&accents);
}
END_TEST

START_TEST(a_lookalike_is_named_with_its_remedy)
{
    static const char *const cases[][2] = {
        {"a\u00A0b", "no-break space"},
        {"\u2018a\u2019", "curly quote"},
        {"tune \u2013budget", "long dash"},
        {"a\n\uFEFFb", "byte-order mark"},
        {"a\rb", "CR alone"},
    };
    Error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        error_set(&error, ERROR_USAGE, "wrong");
        lookalike_blame(cases[i][0], &error);
        assert_contains(error.message, "wrong. It holds ");
        assert_contains(error.message, cases[i][1]);
    }
    error_set(&error, ERROR_USAGE, "wrong");
    lookalike_blame("caf\u00E9 2\u00D73\r\n\r", &error);
    ck_assert_str_eq(error.message, "wrong");
    ck_assert_ptr_null(lookalike_find("\u2018", 2));
}
END_TEST

START_TEST(invalid_json_has_a_place_and_a_cause)
{
    static const char *const cases[][3] = {
        {"{\"a\": 1,\n}", "f:2:", "a comma is followed by nothing"},
        {"{\"a\": [1", "f:1:", "ends too early"},
        {"{\"a\": \"b", "f:1:", "ends too early"},
        {"{\n<<<<<<< ours\n}", "f:2:", "a merge conflict"},
        {" \n", "f:", "it is empty"},
        {"{'a': 1}", "f:1:", "double quotes"},
        {"{\"a\": NaN}", "f:1:7", "a word needs quotes"},
        {"{} x", "f:1:4", "text follows the last one"},
        {"{\n// why\n\"a\": 1}", "f:2:", "no comments"},
        {"{\"\u00E9\": 1 \"b\": 2}", "f:1:9", "a comma, colon, quote or bracket"},
        {"{\u201Ca\u201D: 1}", "f:1:", "a curly quote"},
        {"{\"a\": \u201Cb\u201D}", "f:1:7", "a curly quote"},
        {"{\r\n\u00A0\"a\": 1}", "f:2:", "a no-break space"},
        {"{\"a\":\u00A01}", "f:1:6", "a no-break space"},
        {"{\"\u201Cfine\u201D\": 1,}", "f:1:", "a comma is followed by nothing"},
    };
    Error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_ptr_null(json_parse(cases[i][0], "f", &error));
        assert_contains(error.message, cases[i][1]);
        assert_contains(error.message, cases[i][2]);
    }
    json_syntax_error("\xFF\xFE{\0}\0", 6, 0, "f", &error);
    assert_contains(error.message, "UTF-16");
}
END_TEST

static void note_thread(void *context)
{
    *(pid_t *)context = gettid();
}

static void work_until_cancelled(Task *task, void *context)
{
    task_call_owner(task, note_thread, context);
    task_note(task, "waiting");
    poll(&(struct pollfd){task_cancel_descriptor(task), POLLIN, 0}, 1, -1);
    task_note(task, "%s", task_cancelled(task) ? "cancelled" : "woken");
}

START_TEST(a_task_calls_its_owner_and_can_be_cancelled)
{
    pid_t caller = 0;
    Strings notes = {0};
    Task *task = task_start(work_until_cancelled, &caller);
    while (!task_serve(task, &notes)) {
        if (notes.count == 1)
            task_cancel(task);
        poll(&(struct pollfd){task_descriptor(task), POLLIN, 0}, 1, -1);
    }
    task_free(task);
    ck_assert_int_eq(caller, gettid());
    ck_assert_str_eq(notes.items[1], "cancelled");
    strings_free(&notes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_map_takes_integers_too);
    tcase_add_test(tests, a_map_keeps_every_key_as_it_grows);
    tcase_add_test(tests, a_duration_has_a_unit_and_is_positive);
    tcase_add_test(tests, a_long_message_is_cut_between_characters);
    tcase_add_test(tests, a_lookalike_is_named_with_its_remedy);
    tcase_add_test(tests, invalid_json_has_a_place_and_a_cause);
    tcase_add_test(tests, a_task_calls_its_owner_and_can_be_cancelled);
}
