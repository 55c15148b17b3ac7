#include "base/file.h"

#include "base/lookalike.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Smaller ones are read without asking about memory, which itself takes reading files.
#define LARGE_FILE (16 * MEBIBYTE)

enum { MOST_LINKS = 40 };

static _Thread_local Strings *read_log;

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool is_same_inode(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_is_same(const char *a, const char *b)
{
    if (strcmp(a, b) == 0 || is_same_inode(a, b))
        return true;
    if (file_exists(a) || file_exists(b))
        return false;
    SCOPED char *first = file_follow_links(a), *first_folder = file_folder_of(first);
    SCOPED char *second = file_follow_links(b), *second_folder = file_folder_of(second);
    return strcmp(basename(first), basename(second)) == 0 &&
           is_same_inode(first_folder, second_folder);
}

void file_log_reads(Strings *paths)
{
    read_log = paths;
}

void file_log_read(const char *path)
{
    if (read_log && !strings_contain(read_log, path))
        strings_add(read_log, path);
}

static bool read_all(int descriptor, const char *path, size_t limit, bool is_text, Text *content,
                     Error *error)
{
    struct stat status = {0};
    bool too_large = fstat(descriptor, &status) == 0 && (size_t)status.st_size > limit;
    if (!too_large && (size_t)status.st_size > LARGE_FILE &&
        (size_t)status.st_size > host_memory_bytes())
        return error_set(error, ERROR_INPUT,
                         "%s is larger than the %zu MiB of memory that are allowed", path,
                         host_memory_bytes() / MEBIBYTE);
    text_append(content, "");
    for (size_t total = 0; !too_large; too_large = total > limit) {
        char block[1 << 16];
        ssize_t length = read(descriptor, block, sizeof block);
        if (length == 0)
            return true;
        if (length < 0 && errno == EINTR)
            continue;
        if (length < 0)
            return error_errno(error, "can't read %s", path);
        if (is_text && memchr(block, '\0', (size_t)length))
            return error_set(error, ERROR_INPUT, "%s holds %s", path,
                             lookalike_find(block, (size_t)length));
        text_append_bytes(content, block, (size_t)length);
        total += (size_t)length;
    }
    return error_set(error, ERROR_INPUT, "%s is larger than the limit of %zu MiB", path,
                     limit / MEBIBYTE);
}

static bool read_path(const char *path, size_t limit, bool is_text, Text *content, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return error_errno(error, "can't read %s", path);
    file_log_read(path);
    bool ok = read_all(descriptor, path, limit, is_text, content, error);
    close(descriptor);
    return ok;
}

bool file_read(const char *path, size_t limit, Text *content, Error *error)
{
    return read_path(path, limit, false, content, error);
}

char *file_read_text(const char *path, size_t limit, Error *error)
{
    SCOPED Text content = {0};
    if (!read_path(path, limit, true, &content, error))
        return NULL;
    char *text = text_take(&content);
    const char *start = text_skip_bom(text);
    return memmove(text, start, strlen(start) + 1);
}

char *file_folder_of(const char *path)
{
    SCOPED char *copy = xstrdup(path);
    return xstrdup(dirname(copy));
}

char *file_follow_links(const char *path)
{
    char *current = xstrdup(path);
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        char target[PATH_MAX] = {0};
        if (readlink(current, target, sizeof target - 1) < 0)
            break;
        SCOPED char *folder = file_folder_of(current);
        free(current);
        current = target[0] == '/' ? xstrdup(target) : xasprintf("%s/%s", folder, target);
    }
    return current;
}

char *file_data_path(const char *name)
{
    // The XDG rules call a relative path invalid: the data would move with the working folder.
    const char *data_home = getenv("XDG_DATA_HOME");
    if (data_home && *data_home == '/')
        return xasprintf("%s/tunescope/%s", data_home, name);
    const char *home = getenv("HOME");
    struct passwd entry, *user = NULL;
    char buffer[1 << 14];
    if (!home || *home != '/') {
        getpwuid_r(getuid(), &entry, buffer, sizeof buffer, &user);
        home = user ? user->pw_dir : ".";
    }
    return xasprintf("%s/.local/share/tunescope/%s", home, name);
}
