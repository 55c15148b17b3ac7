// Replays the corpus: the seeds, and each small input that once found a fault.
#include "../unit/support.h"
#include "targets.h"

#include "base/file.h"

#include <glob.h>
#include <unistd.h>

START_TEST(every_input_passes)
{
    const FuzzTarget *target = &fuzz_targets[_i];
    char *folder = scratch_path("");
    char *pattern =
        xasprintf("%s/tests/fuzz/corpus/%s/*", getenv("TUNESCOPE_SOURCE"), target->name);
    glob_t found;
    ck_assert_msg(glob(pattern, 0, NULL, &found) == 0, "nothing matches %s", pattern);
    ck_assert_int_eq(chdir(folder), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Text input = {0};
        Error error;
        assert_ok(file_read(found.gl_pathv[i], MEBIBYTE, &input, &error), error);
        target->run(&input);
        text_free(&input);
    }
    globfree(&found);
    free(pattern);
    free(folder);
}
END_TEST

void add_tests(TCase *tests)
{
    int count = 0;
    while (fuzz_targets[count].name)
        count++;
    tcase_add_loop_test(tests, every_input_passes, 0, count);
}
