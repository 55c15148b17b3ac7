#include "../support.h"

#include "tune/journal/recording.h"

#include <unistd.h>

#define SPACE(members) "{\"recording\":1,\"spaces\":[{" members "}]}"
#define CLEAN "\"tunables\":{\"a\":[1,2]},\"points\":[[0,3],[1,0]]"
#define LISTED "\"tunables\":[{\"name\":\"a\",\"values\":[1,2]}],\"points\":[[0,3],[1,0]]"
#define WRITTEN(members) "{\"device\":\"\",\"layer\":\"\",\"kernel\":\"\"," members "}"

// The file as it would be written again, or else the error. Frees `path`. Valid until the next
// call.
static const char *rewritten(char *path)
{
    static Text text;
    text_clear(&text);
    Recordings recordings = {0};
    Strings notes = {0};
    Error error;
    if (recordings_read(path, NULL, &recordings, &notes, &error))
        recordings_format(&recordings, &text);
    else
        text_append(&text, error.message);
    recordings_free(&recordings);
    strings_free(&notes);
    free(path);
    return text.data;
}

static const char *const files[][2] = {
    {SPACE(CLEAN), WRITTEN(LISTED)},
    {"\xEF\xBB\xBF\r\n\t" SPACE("\r\n" CLEAN " ") "\r\n\r\n", WRITTEN(LISTED)},
    {"at,device\r\n", "neither a journal nor a recording"},
    {"{\"version_2\": {}}", "neither a journal nor a recording"},
    {"{\"recording\":1,\"spaces\":[", "truncated"},
    {"{\"recording\":2,\"spaces\":[{" LISTED "}]}", WRITTEN(LISTED)},
    {"{\"recording\":2,\"spaces\":[{\"tunables\":[{}],\"points\":[]}]}", "'name' is missing"},
    {"{\"recording\":3}", "reads no other version"},
    {SPACE("\"points\":[]"), "'tunables' is missing"},
    {SPACE("\"tunables\":{},\"points\":[]"), "has no points"},
    {SPACE("\"tunables\":{\"a\":[]},\"points\":[]"), "tunables.a: has no values"},
    {SPACE("\"tunables\":{},\"points\":[[0,-1]]"), "must be [INDEX, MICROSECONDS]"},
    {SPACE("\"tunables\":{\"a\":[1,2]},\"points\":[[1,1],[0,1]]"), "points[1]"},
};

START_TEST(a_file_gives_its_spaces_or_the_cause)
{
    assert_contains(rewritten(scratch_file("r.json", files[_i][0])), files[_i][1]);
}
END_TEST

static void add_trial(Text *journal, const char *config, const char *rest)
{
    text_printf(journal,
                "{\"journal\":1,\"device\":\"\",\"driver\":\"\",\"layer\":\"\",\"kernel\":\"\","
                "\"fingerprint\":\"\",\"config\":{%s},%s}\n",
                config, rest);
}

START_TEST(a_journal_gives_each_configuration_its_latest_time)
{
    Text journal = {0};
    add_trial(&journal, "\"a\":8,\"b\":1", "\"status\":\"ok\",\"time_us\":5,\"default\":true");
    add_trial(&journal, "\"a\":2,\"b\":0", "\"status\":\"ok\",\"time_us\":6");
    add_trial(&journal, "\"b\":1,\"a\":8", "\"status\":\"ok\",\"time_us\":7");
    add_trial(&journal, "\"a\":2,\"b\":1", "\"status\":\"wrong\",\"time_us\":1");
    add_trial(&journal, "\"spaces\":2,\"recording\":1", "\"status\":\"ok\",\"time_us\":2");
    const char *text = rewritten(scratch_file("journal", journal.data));
    assert_contains(text, WRITTEN("\"tunables\":[{\"name\":\"a\",\"values\":[2,8]},"
                                  "{\"name\":\"b\",\"values\":[0,1]}],\"default\":3,"
                                  "\"points\":[[0,6],[1,0],[3,7]]"));
    assert_contains(text, "{\"name\":\"recording\",\"values\":[1]}],\"points\":[[0,2]]");
    text_free(&journal);
}
END_TEST

static const char *space_with(int tunables, int values)
{
    Text text = {0};
    for (int i = 0; i < tunables; i++) {
        text_printf(&text, "%s\"t%d\":[0", i ? "," : "", i);
        for (int value = 1; value < values; value++)
            text_printf(&text, ",%d", value);
        text_append(&text, "]");
    }
    char *file = xasprintf(SPACE("\"tunables\":{%s},\"points\":[[0,1]]"), text.data);
    const char *result = rewritten(scratch_file("r.json", file));
    free(file);
    text_free(&text);
    return result;
}

START_TEST(a_recording_has_limits)
{
    assert_contains(space_with(24, 1), "[[0,1]]");
    assert_contains(space_with(25, 1), "limit of 24 tunables");
    assert_contains(space_with(1, 65535), "[[0,1]]");
    assert_contains(space_with(1, 65536), "limit of 65535 values");
    assert_contains(space_with(13, 16), "[[0,1]]");
    assert_contains(space_with(13, 17), "2^52 points");

    char *path = scratch_file("huge.json", "{");
    ck_assert_int_eq(truncate(path, ((off_t)1 << 30) + 1), 0);
    assert_contains(rewritten(path), "larger than the limit");
}
END_TEST

START_TEST(a_journal_whose_indices_would_overflow_is_refused)
{
    Text journal = {0}, config = {0};
    for (int value = 0; value < 7; value++) {
        text_clear(&config);
        for (int i = 0; i < MOST_TUNABLES; i++)
            text_printf(&config, "%s\"t%d\":%d", i ? "," : "", i, value);
        add_trial(&journal, config.data, "\"status\":\"ok\",\"time_us\":1");
    }
    assert_contains(rewritten(scratch_file("journal", journal.data)), "2^52 points");
    text_free(&config);
    text_free(&journal);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_file_gives_its_spaces_or_the_cause, 0, COUNT_OF(files));
    tcase_add_test(tests, a_journal_gives_each_configuration_its_latest_time);
    tcase_add_test(tests, a_recording_has_limits);
    tcase_add_test(tests, a_journal_whose_indices_would_overflow_is_refused);
}
