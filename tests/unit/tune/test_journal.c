#include "../support.h"

#include "base/file.h"
#include "tune/journal/in_flight.h"
#include "tune/journal/query.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRIAL_WITH(time)                                                                 \
    "{\"journal\":1,\"device\":\"d\",\"driver\":\"1\",\"layer\":\"l\",\"kernel\":\"k\"," \
    "\"fingerprint\":\"f\",\"config\":{},\"status\":\"ok\",\"time_us\":" time "}"
#define TRIAL(time) TRIAL_WITH(#time)
#define BYTES(literal) literal, sizeof(literal) - 1

static char *journal_of(const char *bytes, size_t length)
{
    char *path = scratch_path("journal");
    Error error;
    assert_ok(file_write_atomic(path, bytes, length, &error), error);
    return path;
}

static void append_time(const cJSON *line, void *text)
{
    text_printf(text, "%g ", journal_line_time_us(line));
}

// The trials' times and then the notes, or else the error. Valid until the next call.
static const char *summary(const char *path)
{
    static Text text;
    text_clear(&text);
    Strings notes = {0};
    Error error;
    if (!journal_read(path, NULL, append_time, &text, &notes, &error))
        text_append(&text, error.message);
    vector_each (note, &notes)
        text_append(&text, *note + strlen(path));
    strings_free(&notes);
    return text_view(&text);
}

static void append(const char *path, const char *json)
{
    cJSON *line = cJSON_Parse(json);
    Error error;
    assert_ok(journal_append(path, line, &error), error);
    cJSON_Delete(line);
}

#define TORN ": dropped a torn last line, left by a run that was cut short"
#define JOINED ": skipped 1 damaged line (1), and kept the rest; line 1 is not one JSON object"
#define TIMELESS \
    ": skipped 2 damaged lines (1, 2), and kept the rest; line 1 has no valid 'time_us'"

static const struct {
    const char *bytes;
    size_t length;
    const char *before, *after; // a trial of 9 µs is appended
} journals[] = {
    {BYTES(""), "", "9 "},
    {BYTES(TRIAL(1) "\n" TRIAL(2)), "1 2 ", "1 2 9 "},
    {BYTES("\xEF\xBB\xBF" TRIAL(1) "\r\n\r\n \t" TRIAL(2) " \r\n\t"), "1 2 ", "1 2 9 "},
    {BYTES(TRIAL(1) "\n{\"journal\":1,\"dev"), "1 :2" TORN, "1 9 "},
    {BYTES(TRIAL(1) "\r" TRIAL(2) "\r"), "1 2 ", "1 2 9 "},
    {BYTES(TRIAL(1) "\r\r" TRIAL(2) "\r{\"journal\":1,\"dev"), "1 2 :4" TORN, "1 2 9 "},
    {BYTES(TRIAL(1) "\r\n" TRIAL(2) "\r\n{\"journal\":1,\"dev"), "1 2 :3" TORN, "1 2 9 "},
    {BYTES("{\"jou\0\0\0"), ":1" TORN, "9 "},
    {BYTES(TRIAL(1) "\n\0\0\0" TRIAL(2) "\n"), "1 2 ", "1 2 9 "},
    // Lines that were run together are damaged, but not torn: they must stay in the file.
    {BYTES(TRIAL(1) TRIAL(2)), JOINED, "9 " JOINED},
    {BYTES(TRIAL(0) "\n" TRIAL(1e999) "\n"), TIMELESS, "9 " TIMELESS},
    {BYTES("{\"journal\":2}"), ": skipped what a newer tunescope wrote, 1 of 1 lines",
     "9 : skipped what a newer tunescope wrote, 1 of 2 lines"},
};

START_TEST(a_journal_is_read_and_added_to_however_it_was_left)
{
    char *path = journal_of(journals[_i].bytes, journals[_i].length);
    ck_assert_str_eq(summary(path), journals[_i].before);
    append(path, TRIAL(9));
    ck_assert_str_eq(summary(path), journals[_i].after);
    free(path);
}
END_TEST

static const struct {
    const char *bytes;
    size_t length;
} other_files[] = {
    {BYTES("\x08\x07\n\0\0weights")},
    {BYTES("\0\0\0\x18"
           "ftyp")},
    {BYTES("{\0\"\0j\0o\0")},
    {BYTES("{\"journal\":\"c.json.journal\",\"total\":0}\n")},
    {BYTES("notes\n{")},
};

START_TEST(another_file_is_never_taken_for_a_journal)
{
    char *path = journal_of(other_files[_i].bytes, other_files[_i].length);
    assert_contains(summary(path), "is not a journal");
    free(path);
}
END_TEST

START_TEST(a_wrong_encoding_is_named)
{
    char *path = journal_of(BYTES("\xFF\xFE{\0}\0\n\0"));
    assert_contains(summary(path), "UTF-16");
    free(path);
}
END_TEST

START_TEST(a_pipe_is_refused_rather_than_read_as_empty)
{
    char *path = scratch_path("pipe");
    ck_assert_int_eq(mkfifo(path, 0600), 0);
    assert_contains(summary(path), "is a pipe");
    free(path);
}
END_TEST

START_TEST(a_line_has_a_limit)
{
    char *longest = xasprintf("%*s\n", (int)MEBIBYTE - 1, TRIAL(1));
    char *path = journal_of(longest, MEBIBYTE);
    ck_assert_str_eq(summary(path), "1 ");
    ck_assert_int_eq(truncate(path, (off_t)1 << 30), 0);
    assert_contains(summary(path), ":2: it is longer than a journal's limit of 1 MiB");

    cJSON *line = cJSON_Parse(TRIAL(1));
    json_add_owned(line, "log", longest);
    Error error;
    ck_assert(!journal_append(path, line, &error));
    assert_contains(error.message, "limit of 1 MiB");
    cJSON_Delete(line);
    free(path);
}
END_TEST

START_TEST(a_short_list_has_the_first_of_all_trials)
{
    Text text = {0};
    for (int i = 1; i <= 100; i++)
        text_printf(&text, TRIAL_WITH("%d") "\n", i * 37 % 101);
    static const int expected[][3] = {
        [ORDER_TIME] = {1, 2, 3}, [ORDER_OLDEST] = {37, 74, 10}, [ORDER_NEWEST] = {64, 27, 91}};
    TrialQuery query = {journal_of(text.data, text.length)};
    TrialListing listing = {0};
    Error error;
    assert_ok(query_list(&query, (TrialOrder)_i, 3, NULL, &listing, &error), error);
    ck_assert_uint_eq(listing.lines.count, 3);
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(json_integer(listing.lines.items[i], "time_us"), expected[_i][i]);
    ck_assert_int_eq(listing.counts[TRIAL_OK], 100);
    trial_listing_free(&listing);
    query_free(&query);
    text_free(&text);
}
END_TEST

static const Device device = {.name = (char[]){"d"}, .driver = (char[]){"1"}};
static const JournalTrial trial = {
    &(TuneConfig){&(TuneKernel){"k", ""}, &(TuneVariant){(char[]){"fc in=1x8 out=8"}}}, &device};

// With a `boot`, on another machine, or on this one before it was started again. Returns its lock.
static int start_trial(const char *path, const char *boot)
{

    HeldMark mark = in_flight_mark(path, &trial);
    ck_assert_ptr_nonnull(mark.path);
    if (boot) {
        char *earlier = xasprintf("%s.underway/%s", path, boot);
        ck_assert_int_eq(rename(mark.path, earlier), 0);
        free(earlier);
    }
    free(mark.path);
    return mark.lock;
}

static void start_another_run(const char *path)
{
    Error error;
    assert_ok(in_flight_review(path, NULL, &error), error);
    in_flight_tidy(path);
}

static void die_in_trial(const char *path, const char *boot)
{
    close(start_trial(path, boot));
    start_another_run(path);
}

static bool has_marks(const char *path)
{
    char *folder = xasprintf("%s.underway", path);
    bool exists = file_exists(folder);
    free(folder);
    return exists;
}

START_TEST(a_trial_that_took_the_machine_down_twice_counts_as_crashed)
{
    char *path = journal_of(BYTES(""));
    for (int kills = 0; kills < 3; kills++)
        die_in_trial(path, NULL);
    ck_assert(!has_marks(path));
    die_in_trial(path, "first");
    die_in_trial(path, NULL);
    ck_assert_str_eq(summary(path), "");
    die_in_trial(path, "second");
    ck_assert_str_eq(summary(path), "0 ");
    ck_assert(!has_marks(path));
    free(path);
}
END_TEST

START_TEST(a_trial_that_other_machines_are_running_is_not_blamed)
{
    char *path = journal_of(BYTES(""));
    int first = start_trial(path, "first"), second = start_trial(path, "second");
    start_another_run(path);
    ck_assert_str_eq(summary(path), "");
    close(first);
    close(second);
    start_another_run(path);
    ck_assert_str_eq(summary(path), "0 ");
    free(path);
}
END_TEST

START_TEST(a_trial_that_ends_after_a_power_cut_is_cleared)
{
    char *path = journal_of(BYTES(""));
    die_in_trial(path, "first");
    cJSON *line = journal_line(&trial, &(TrialResult){.timing.median_us = 4});
    Error error;
    assert_ok(journal_append(path, line, &error), error);
    die_in_trial(path, NULL);
    ck_assert(!has_marks(path));
    ck_assert_str_eq(summary(path), "4 ");
    cJSON_Delete(line);
    free(path);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_journal_is_read_and_added_to_however_it_was_left, 0,
                        COUNT_OF(journals));
    tcase_add_loop_test(tests, another_file_is_never_taken_for_a_journal, 0, COUNT_OF(other_files));
    tcase_add_test(tests, a_wrong_encoding_is_named);
    tcase_add_test(tests, a_pipe_is_refused_rather_than_read_as_empty);
    tcase_add_test(tests, a_line_has_a_limit);
    tcase_add_loop_test(tests, a_short_list_has_the_first_of_all_trials, 0,
                        (int)trial_order_names.count);
    tcase_add_test(tests, a_trial_that_took_the_machine_down_twice_counts_as_crashed);
    tcase_add_test(tests, a_trial_that_other_machines_are_running_is_not_blamed);
    tcase_add_test(tests, a_trial_that_ends_after_a_power_cut_is_cleared);
}
