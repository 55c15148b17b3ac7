// How much memory this process may use.

#include "base/file.h"
#include "base/number.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

// The fields of a line of mountinfo, from its start and from its end.
enum { MOUNT_ROOT = 3, MOUNT_POINT = 4, MOUNT_TYPE_FROM_END = 3, LEAST_MOUNT_FIELDS = 10 };

static Strings read_lines(const char *folder, const char *name)
{
    SCOPED char *path = xasprintf("%s/%s", folder, name);
    SCOPED char *text = file_read_text(path, 64 * MEBIBYTE, IGNORE_ERROR);
    return strings_split(text ? text : "", "\n");
}

// No limit is spelt "max", or as a huge number.
static size_t read_limit(const char *folder, const char *name, size_t least)
{
    SCOPED_STRINGS Strings lines = read_lines(folder, name);
    int64_t limit;
    if (number_parse_integer(lines.items[0], 1, INT64_MAX, &limit, IGNORE_ERROR) &&
        (size_t)limit < least)
        least = (size_t)limit;
    return least;
}

static bool lists_memory(const char *list)
{
    SCOPED_STRINGS Strings names = strings_split(list, ",");
    return strings_contain(&names, "memory");
}

// A line of the file cgroup is ID:CONTROLLERS:PATH, and version 2 names no controllers.
static char *find_group(const Strings *groups, bool version_2)
{
    vector_each (line, groups) {
        SCOPED_STRINGS Strings fields = strings_split(*line, ":");
        if (fields.count >= 3 && (version_2 ? !*fields.items[1] : lists_memory(fields.items[1])))
            return strings_join(&fields, 2, ":");
    }
    return NULL;
}

// mountinfo spells a space as \040, and a backslash as \134.
static void unescape(char *path)
{
    for (char *at = path; (at = strchr(at, '\\')) && strspn(at + 1, "01234567") >= 3; at++) {
        *at = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
}

// A container sees only its own part of the tree, from `root` down, at the mount point.
static size_t limit_under(const char *point, const char *root, const char *group, bool version_2,
                          size_t least)
{
    size_t shared = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(group, root, shared) != 0 || (group[shared] && group[shared] != '/'))
        return least;
    SCOPED char *folder = xasprintf("%s%s", point, group + shared);
    for (char *end = folder + strlen(folder); end; end = strrchr(folder + strlen(point), '/')) {
        *end = '\0';
        least = read_limit(folder, version_2 ? "memory.max" : "memory.limit_in_bytes", least);
        // Past this one a process is not killed, but all but stopped.
        if (version_2)
            least = read_limit(folder, "memory.high", least);
    }
    return least;
}

static size_t limit_of_mount(const Strings *fields, const Strings *groups, size_t least)
{
    const char *type = fields->items[fields->count - MOUNT_TYPE_FROM_END];
    bool version_2 = strcmp(type, "cgroup2") == 0;
    if (!version_2 && !(strcmp(type, "cgroup") == 0 && lists_memory(*vector_last(fields))))
        return least;
    SCOPED char *group = find_group(groups, version_2);
    char *root = fields->items[MOUNT_ROOT], *point = fields->items[MOUNT_POINT];
    unescape(root);
    unescape(point);
    return group ? limit_under(point, root, group, version_2, least) : least;
}

size_t memory_cgroup_limit(const char *folder)
{
    SCOPED_STRINGS Strings groups = read_lines(folder, "cgroup"),
                           mounts = read_lines(folder, "mountinfo");
    size_t least = SIZE_MAX;
    vector_each (line, &mounts) {
        SCOPED_STRINGS Strings fields = strings_split(*line, " ");
        if (fields.count >= LEAST_MOUNT_FIELDS)
            least = limit_of_mount(&fields, &groups, least);
    }
    return least;
}

static size_t usable_bytes;

static void find_usable_bytes(void)
{
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t limit = memory_cgroup_limit("/proc/self");
    usable_bytes = limit < machine ? limit : machine;
}

size_t host_memory_bytes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_usable_bytes);
    return usable_bytes;
}
