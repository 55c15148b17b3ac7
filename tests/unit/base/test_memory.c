// The memory limits of control groups, read from made-up trees.
#include "support.h"

#include "base/alloc.h"
#include "base/file.h"

#include <unistd.h>

#define VERSION_1 "9 1 0:9 / memory rw shared:4 - cgroup cgroup rw,memory\n"
#define VERSION_2 "8 1 0:8 / all\\040groups rw - cgroup2 cgroup2 rw,nsdelegate\n"
#define OTHERS "1 0 0:1 / / rw - ext4 /dev/a rw\n7 1 0:7 / cpu rw - cgroup cgroup rw,cpu\n"

static void put(const char *path, const char *text)
{
    Error error;
    char *folder = file_folder_of(path);
    assert_ok(file_make_folders(folder, &error), error);
    assert_ok(file_write_atomic(path, text, strlen(text), &error), error);
    free(folder);
}

START_TEST(the_least_limit_of_a_group_and_its_ancestors_counts)
{
    static const struct {
        const char *groups, *mounts;
        size_t limit;
    } cases[] = {
        {"3:cpu:/job\n2:memory:/job/step\n0::/\n", OTHERS VERSION_1 VERSION_2, 3000},
        {"2:blkio,memory:/small\n", VERSION_1, 1000},
        {"0::/job/step\n", OTHERS VERSION_2, 5000},
        {"0::/throttled\n", VERSION_2, 700},
        {"0::/\n", VERSION_2, SIZE_MAX},
        {"3:cpu:/job\n", OTHERS, SIZE_MAX},
        // A container that is given its own part of the tree.
        {"2:memory:/box/1/step\n", "9 1 0:9 /box/1 memory/job rw - cgroup none rw,memory\n", 3000},
        {"2:memory:/box/12\n", "9 1 0:9 /box/1 memory/job rw - cgroup none rw,memory\n", SIZE_MAX},
        {"", "", SIZE_MAX},
    };
    char *folder = scratch_path("");
    ck_assert_int_eq(chdir(folder), 0);
    free(folder);
    put("cpu/job/memory.limit_in_bytes", "1\n");
    put("memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("memory/job/memory.limit_in_bytes", "3000\n");
    put("memory/job/step/memory.limit_in_bytes", "4000\n");
    put("memory/small/memory.limit_in_bytes", "1000\n");
    put("all groups/job/memory.max", "5000\n");
    put("all groups/job/step/memory.max", "max\n");
    put("all groups/throttled/memory.high", "700\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        put("self/cgroup", cases[i].groups);
        put("self/mountinfo", cases[i].mounts);
        ck_assert_uint_eq(memory_cgroup_limit("self"), cases[i].limit);
    }
    ck_assert_uint_eq(memory_cgroup_limit("missing"), SIZE_MAX);
    ck_assert_uint_le(host_memory_bytes(), memory_cgroup_limit("/proc/self"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_least_limit_of_a_group_and_its_ancestors_counts);
}
