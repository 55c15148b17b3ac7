// The check that a renderer finds the fields that it reads.
#include "../support.h"

#include "base/file.h"
#include "ui/text/render.h"

static const struct {
    const char *job, *report;
} jobs[] = {
    {"{\"id\": 7, \"command\": \"tune\", \"doing\": \"x\", \"seconds_left\": 5}", ""},
    {"{\"id\": 7, \"command\": \"tune\", \"doing\": null}", ""},
    {"{\"number\": 7, \"command\": \"tune\", \"doing\": \"x\"}",
     "'id' is missing in {number command doing}\n"},
    {"{\"id\": \"7\", \"command\": \"tune\", \"doing\": \"x\"}",
     "'id' has another type in {id command doing}\n"},
    {"{\"id\": 7, \"command\": \"tune\", \"doing\": \"x\", \"seconds_left\": \"5\"}",
     "'seconds_left' has another type in {id command doing seconds_left}\n"},
};

static char *render_job(const char *job)
{
    cJSON *data = cJSON_CreateObject();
    cJSON_AddItemToArray(cJSON_AddArrayToObject(data, "jobs"), cJSON_Parse(job));
    char *text = render_text("jobs", data);
    cJSON_Delete(data);
    return text;
}

START_TEST(a_faulty_field_is_reported_and_changes_no_output)
{
    unsetenv("TUNESCOPE_FIELD_LOG");
    char *unchecked = render_job(jobs[_i].job), *path = scratch_file("fields", "");
    setenv("TUNESCOPE_FIELD_LOG", path, 1);
    char *checked = render_job(jobs[_i].job);
    assert_contains(unchecked, "tune");
    ck_assert_str_eq(checked, unchecked);
    Text log = {0};
    Error error;
    assert_ok(file_read(path, MEBIBYTE, &log, &error), error);
    ck_assert_str_eq(text_view(&log), jobs[_i].report);
    text_free(&log);
    free(checked);
    free(unchecked);
    free(path);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_faulty_field_is_reported_and_changes_no_output, 0, COUNT_OF(jobs));
}
