#include "support.h"

#include "base/file.h"
#include "base/map.h"
#include "base/number.h"
#include "base/task.h"

#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

START_TEST(an_atomic_write_follows_links_and_keeps_permissions)
{
    Error error;
    char *target = scratch_file("target", "old"), *link = scratch_path("link");
    ck_assert(chmod(target, 0640) == 0 && symlink("target", link) == 0);
    assert_ok(file_write_atomic(link, "\xEF\xBB\xBFnew", 6, &error), error);
    struct stat status;
    ck_assert(lstat(link, &status) == 0 && S_ISLNK(status.st_mode));
    ck_assert(stat(target, &status) == 0 && (status.st_mode & 0777) == 0640);
    char *text = file_read_text(target, MEBIBYTE, &error);
    ck_assert_str_eq(text, "new");
    ck_assert_ptr_null(file_read_text("/dev/zero", MEBIBYTE, &error));
    assert_contains(error.message, "larger than the limit of 1 MiB");
    free(text);
    free(link);
    free(target);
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
    tcase_add_test(tests, a_map_keeps_every_key_as_it_grows);
    tcase_add_test(tests, a_duration_has_a_unit_and_is_positive);
    tcase_add_test(tests, a_long_message_is_cut_between_characters);
    tcase_add_test(tests, an_atomic_write_follows_links_and_keeps_permissions);
    tcase_add_test(tests, a_task_calls_its_owner_and_can_be_cancelled);
}
