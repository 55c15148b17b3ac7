#include "support.h"

#include "base/file.h"
#include "capture/defines.h"
#include "capture/layer/includes.h"
#include "capture/local_size.h"

#include <sys/stat.h>
#include <unistd.h>

static void enter_headers(void)
{
    SCOPED char *folder = scratch_path("");
    ck_assert_int_eq(chdir(folder), 0);
    mkdir("my dir", 0700);
    mkdir("my dir/sub", 0700);
    static const char *const files[][2] = {
        {"my dir/a.h", "\ufeffA"},
        {"my dir/sub/b.h", "#include \"c.h\"\n#include <a.h>"},
        {"my dir/sub/c.h", "C"},
        {"my dir/c.h", "not this one"},
        {"my dir/once.h", "#pragma once\nint once;"},
        {"my dir/guarded.h", "#ifndef G\n#define G\n#include \"guarded.h\"\nint guarded;\n#endif"},
        {"my dir/both.h", "1"},
        {"both.h", "2"},
        {"here.h", "HERE"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        free(scratch_file(files[i][0], files[i][1]));
}

// NULL for a source that stays as it is.
static const char *const expansions[][2] = {
    {"x\n#include \"a.h\"\ny", "x\nA\n\ny"},
    {" /* c */ # include<a.h> /* more\n*/", " /* c */ A\n /* more\n*/"},
    {"#include \"sub/b.h\"\r\n", "C\n\nA\n\n\r\n"},
    {"#include \"here.h\"", "HERE\n"},
    {"char *s = \"/*\";\n#include \"a.h\"", "char *s = \"/*\";\nA\n"},
    {"/*\n#include \"a.h\"\n*/"},
    {"// \\\n#include \"a.h\""},
    {"#define X \\\r\n#include \"a.h\""},
    {"x #include \"a.h\""},
    {"#include \"missing.h\"\n#include NAME\n#include \"a.h"},
};

START_TEST(includes_are_put_in_place)
{
    enter_headers();
    const char *refusal, *const *row = expansions[_i];
    SCOPED char *text = includes_expand(row[0], "-DX=1 -I \"my dir\"", NULL, &refusal);
    ck_assert_str_eq(text, row[1] ? row[1] : row[0]);
}
END_TEST

START_TEST(guarded_files_still_count_once)
{
    enter_headers();
    const char *refusal;
    SCOPED char *text =
        includes_expand("#include <once.h>\n#include <once.h>\n#include <guarded.h>\n"
                        "kernel void k(global int *o) { *o = 1; }",
                        "-I\"my dir\"", NULL, &refusal);
    SCOPED char *guard = xstrndup(text, strcspn(text, "\n"));
    ck_assert_ptr_nonnull(strstr(text + 1, guard));
    assert_contains(text, "#define ONCE_");
    ParsedSource *parsed = parsed_source_new(&(SourceText){text, "k.cl"});
    ck_assert_pstr_eq(parsed_source_local_size_use(parsed, "k"), NULL);
    parsed_source_free(parsed);
}
END_TEST

START_TEST(what_drivers_read_differently_is_refused)
{
    enter_headers();
    const char *refusal;
    ck_assert_ptr_null(includes_expand("#include \"both.h\"", "-I 'my dir'", NULL, &refusal));
    assert_contains(refusal, "both the current folder");
    ck_assert_ptr_null(includes_expand("", "-include here.h", NULL, &refusal));
    EmbeddedHeaders headers = {1, (const char *[]){"here.h"}, (const char *[]){"GIVEN"}};
    SCOPED char *text = includes_expand("#include \"here.h\"", "", &headers, &refusal);
    ck_assert_str_eq(text, "GIVEN\n");
}
END_TEST

START_TEST(defines_are_found_and_removed)
{
    const char *options = "-DN=1 -D NN=2 -I \"a -DN=9\" -DFLAG -D N=3u";
    SCOPED char *last = defines_find(options, "N"), *flag = defines_find(options, "FLAG");
    SCOPED char *rest = defines_remove(options, "N");
    ck_assert_str_eq(last, "3u");
    ck_assert_str_eq(flag, "1");
    ck_assert_ptr_null(defines_find(options, "F"));
    ck_assert_str_eq(rest, " -D NN=2 -I \"a -DN=9\" -DFLAG");
}
END_TEST

static const char *const candidates[][2] = {
    {"\"global\": [7, 14, 2048], \"local\": [1, 1, 16]", "1 7|1 2 7 14|1 2 4 8 16 32 64|16..256"},
    {"\"global\": [1000, 0, 0], \"local\": [0, 0, 0]",
     "0 1 2 4 5 8 10 20 25 40 50 100 125 200 250|1..256"},
    {"\"global\": [1000003, 0, 0], \"local\": [0, 0, 0]", "0 1|1..256"},
    {"\"global\": [1024, 9, 0], \"local\": [256, 2, 0]",
     "1 2 4 8 16 32 64 128 256 512|1 2 3 9|9..512"},
};

START_TEST(candidates_divide_the_global_size_within_the_limits)
{
    SCOPED char *text = xasprintf("{\"entry\": \"k\", \"offset\": [0, 0, 0], \"most_items\": 256, "
                                  "\"most_local\": [1024, 1024, 64], %s}",
                                  candidates[_i][0]);
    SCOPED_JSON cJSON *record = cJSON_Parse(text);
    CapturedLaunch launch = {0};
    Error error;
    assert_ok(capture_read_record(&launch, record, &error), error);
    SCOPED_WITH(local_candidates_free) LocalCandidates found = local_size_candidates(&launch);
    SCOPED Text shown = {0};
    for (int i = 0; i < launch.rank; i++)
        vector_each (size, &found.sizes[i])
            text_printf(&shown, "%d%s", (int)*size,
                        size == vector_last(&found.sizes[i]) ? "|" : " ");
    text_printf(&shown, "%d..%d", (int)found.least_items, (int)found.most_items);
    ck_assert_str_eq(shown.data, candidates[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, includes_are_put_in_place, 0, COUNT_OF(expansions));
    tcase_add_test(tests, guarded_files_still_count_once);
    tcase_add_test(tests, what_drivers_read_differently_is_refused);
    tcase_add_test(tests, defines_are_found_and_removed);
    tcase_add_loop_test(tests, candidates_divide_the_global_size_within_the_limits, 0,
                        COUNT_OF(candidates));
}
