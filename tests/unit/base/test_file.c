#include "support.h"

#include "base/file.h"
#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOBODY = 65534 };

// Each test has a process and a folder of its own. Root would be refused nothing.
static void enter_scratch(void)
{
    char *folder = scratch_path("");
    ck_assert(chdir(folder) == 0 && chmod(".", 0777) == 0);
    free(folder);
}

static void act_as(uid_t user)
{
    if (getuid() == 0)
        ck_assert_int_eq(seteuid(user), 0);
}

static void put(const char *path, const char *content)
{
    Error error;
    assert_ok(file_write_atomic(path, content, strlen(content), &error), error);
}

static void assert_refused(const char *path, const char *cause)
{
    Error error;
    ck_assert(!file_write_atomic(path, "longer than before", 18, &error));
    ck_assert_int_eq(error.code, ERROR_IO);
    assert_contains(error.message, cause);
    glob_t leftovers;
    ck_assert_int_eq(glob("*.tmp", 0, NULL, &leftovers), GLOB_NOMATCH);
}

static void assert_holds(const char *path, const char *content)
{
    Error error;
    char *text = file_read_text(path, MEBIBYTE, &error);
    assert_ok(text, error);
    ck_assert_str_eq(text, content);
    free(text);
}

START_TEST(a_write_follows_links_and_keeps_permissions)
{
    enter_scratch();
    ck_assert(symlink("target", "near") == 0 && symlink("near", "far") == 0);
    put("far", "old");
    ck_assert_int_eq(chmod("target", 0640), 0);
    put("far", "new");
    struct stat status;
    ck_assert(lstat("far", &status) == 0 && S_ISLNK(status.st_mode));
    ck_assert(stat("target", &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_holds("target", "new");
    ck_assert_int_eq(symlink("loop", "loop"), 0);
    assert_refused("loop", strerror(ELOOP));
}
END_TEST

START_TEST(a_write_that_runs_out_of_room_leaves_the_old_file)
{
    enter_scratch();
    put("file", "old");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    // No assertion meanwhile, since Check writes each to a file.
    Error error;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, usual.rlim_max});
    bool written = file_write_atomic("file", "longer than five", 16, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    ck_assert(!written);
    assert_contains(error.message, strerror(EFBIG));
    assert_holds("file", "old");
    assert_refused("missing/file", strerror(ENOENT));
    assert_refused(".", strerror(EISDIR));
}
END_TEST

START_TEST(a_read_only_file_or_folder_is_refused)
{
    enter_scratch();
    act_as(NOBODY);
    put("file", "old");
    ck_assert_int_eq(chmod("file", 0444), 0);
    assert_refused("file", "can't write file: Permission denied");
    ck_assert_int_eq(mkdir("folder", 0755), 0);
    put("folder/file", "old");
    ck_assert_int_eq(chmod("folder", 0555), 0);
    assert_refused("folder/file", "can't create its replacement in that folder: Permission");
    Error error;
    ck_assert_int_eq(file_lock("folder/file", &error), -1);
    assert_contains(error.message, "can't lock folder/file.lock: Permission denied");
    ck_assert(!file_make_folders("folder/a/b", &error));
    assert_contains(error.message, "can't create the folder folder/a: Permission denied");
    ck_assert_int_eq(chmod("folder", 0755), 0);
    assert_holds("folder/file", "old");
    act_as(0);
}
END_TEST

START_TEST(redirected_output_is_added_to_and_not_replaced)
{
    enter_scratch();
    int log = open("log", O_WRONLY | O_CREAT, 0600), output = dup(STDOUT_FILENO);
    ck_assert(dup2(log, STDOUT_FILENO) >= 0 && write(log, "one ", 4) == 4);
    put("/dev/stdout", "two ");
    ck_assert(write(log, "three", 5) == 5 && dup2(output, STDOUT_FILENO) >= 0);
    assert_holds("log", "one two three");
}
END_TEST

START_TEST(a_link_and_its_target_share_a_lock)
{
    enter_scratch();
    Error error;
    ck_assert_int_eq(symlink("target", "link"), 0);
    int lock = file_lock("link", &error), other = open("./target.lock", O_RDONLY);
    assert_ok(lock >= 0, error);
    ck_assert(flock(other, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK);
    file_unlock(lock, "link");
    ck_assert(!file_exists("target.lock"));
    ck_assert_int_eq(flock(other, LOCK_EX | LOCK_NB), 0);
}
END_TEST

START_TEST(text_loses_its_mark_and_has_no_nul)
{
    enter_scratch();
    put("marked", "\uFEFFcaf\u00E9");
    assert_holds("marked", "caf\u00E9");
    put("empty", "");
    assert_holds("empty", "");
    Error error;
    assert_ok(file_write_atomic("wide", "\xFF\xFEx\0", 4, &error), error);
    ck_assert_ptr_null(file_read_text("wide", MEBIBYTE, &error));
    assert_contains(error.message, "wide holds NUL bytes: it is binary or UTF-16");
}
END_TEST

START_TEST(an_endless_file_is_read_no_further_than_the_limit)
{
    Error error;
    Text content = {0};
    ck_assert(!file_read("/dev/zero", MEBIBYTE, &content, &error));
    assert_contains(error.message, "larger than the limit of 1 MiB");
    ck_assert_uint_lt(content.length, 2 * MEBIBYTE);
    text_free(&content);
}
END_TEST

START_TEST(the_data_folder_follows_the_environment)
{
    setenv("HOME", "/home/a", true);
    const char *const cases[][2] = {{"/data", "/data/tunescope/x"},
                                    {"", "/home/a/.local/share/tunescope/x"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("XDG_DATA_HOME", cases[i][0], true);
        char *path = file_data_path("x");
        ck_assert_str_eq(path, cases[i][1]);
        free(path);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_write_follows_links_and_keeps_permissions);
    tcase_add_test(tests, a_write_that_runs_out_of_room_leaves_the_old_file);
    tcase_add_test(tests, a_read_only_file_or_folder_is_refused);
    tcase_add_test(tests, redirected_output_is_added_to_and_not_replaced);
    tcase_add_test(tests, a_link_and_its_target_share_a_lock);
    tcase_add_test(tests, text_loses_its_mark_and_has_no_nul);
    tcase_add_test(tests, an_endless_file_is_read_no_further_than_the_limit);
    tcase_add_test(tests, the_data_folder_follows_the_environment);
}
