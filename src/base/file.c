#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                 first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static bool read_all(int descriptor, const char *path, size_t limit, Text *content, Error *error)
{
    struct stat status;
    bool too_large = fstat(descriptor, &status) == 0 && (size_t)status.st_size > limit;
    text_append(content, "");
    for (size_t total = 0; !too_large; too_large = total > limit) {
        char block[1 << 16];
        ssize_t length = read(descriptor, block, sizeof block);
        if (length == 0)
            return true;
        if (length < 0 && errno != EINTR)
            return error_errno(error, "can't read %s", path);
        if (length > 0) {
            text_append_bytes(content, block, (size_t)length);
            total += (size_t)length;
        }
    }
    return error_set(error, ERROR_INPUT, "%s is larger than the limit of %zu MiB", path,
                     limit / MEBIBYTE);
}

bool file_read(const char *path, size_t limit, Text *content, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_errno(error, "can't read %s", path);
    bool ok = read_all(descriptor, path, limit, content, error);
    close(descriptor);
    return ok;
}

char *file_read_text(const char *path, size_t limit, Error *error)
{
    Text content = {0};
    bool ok = file_read(path, limit, &content, error);
    if (ok && strlen(content.data) != content.length)
        ok = error_set(error, ERROR_INPUT,
                       "%s holds NUL bytes: it is binary or UTF-16, and must be UTF-8 text", path);
    char *text = ok ? xstrdup(text_skip_bom(content.data)) : NULL;
    text_free(&content);
    return text;
}

char *file_folder_of(const char *path)
{
    char *copy = xstrdup(path);
    char *folder = xstrdup(dirname(copy));
    free(copy);
    return folder;
}

char *file_follow_links(const char *path)
{
    char *current = xstrdup(path);
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        char target[PATH_MAX] = {0};
        if (readlink(current, target, sizeof target - 1) < 0)
            break;
        char *folder = file_folder_of(current);
        free(current);
        current = target[0] == '/' ? xstrdup(target) : xasprintf("%s/%s", folder, target);
        free(folder);
    }
    return current;
}

static bool write_and_close(int descriptor, const char *bytes, size_t length, bool sync)
{
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file)
        return false;
    bool ok = fwrite(bytes, 1, length, file) == length && fflush(file) == 0 &&
              (!sync || fsync(descriptor) == 0);
    return fclose(file) == 0 && ok;
}

// A rename lasts through a power cut only once its folder is synced.
static void sync_folder_of(const char *path)
{
    char *folder = file_folder_of(path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
    free(folder);
}

static bool replace(const char *target, const struct stat *old, const char *bytes, size_t length)
{
    static atomic_uint serial;
    char *temporary = xasprintf("%s.%ld-%u.tmp", target, (long)getpid(), serial++);
    unlink(temporary);
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0 && old) {
        // Only root may give a file away; others keep at least its group.
        if (fchown(descriptor, old->st_uid, old->st_gid) != 0)
            (void)!fchown(descriptor, (uid_t)-1, old->st_gid);
        fchmod(descriptor, old->st_mode & 07777);
    }
    bool ok = write_and_close(descriptor, bytes, length, true) && rename(temporary, target) == 0;
    int cause = errno;
    if (ok)
        sync_folder_of(target);
    else
        unlink(temporary);
    free(temporary);
    errno = cause;
    return ok;
}

bool file_write_atomic(const char *path, const char *bytes, size_t length, Error *error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    bool ok = exists ? access(path, W_OK) == 0 : errno == ENOENT;
    if (ok && exists && !S_ISREG(old.st_mode)) {
        // A pipe or a device, such as /dev/stdout, must be written to and never replaced.
        ok = write_and_close(open(path, O_WRONLY | O_CLOEXEC), bytes, length, false);
    } else if (ok) {
        char *target = file_follow_links(path);
        ok = replace(target, exists ? &old : NULL, bytes, length);
        free(target);
    }
    return ok || error_errno(error, "can't write %s", path);
}

int file_lock(const char *path, Error *error)
{
    char *target = file_follow_links(path);
    char *sidecar = xasprintf("%s.lock", target);
    int descriptor = open(sidecar, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    // Another user's sidecar may be read-only, which is enough for a local lock.
    if (descriptor < 0 && errno == EACCES && (descriptor = open(sidecar, O_RDONLY | O_CLOEXEC)) < 0)
        errno = EACCES;
    int status = -1;
    while (descriptor >= 0 && (status = flock(descriptor, LOCK_EX)) != 0 && errno == EINTR)
        continue;
    if (status != 0) {
        error_errno(error, "can't write %s: can't lock %s", path, sidecar);
        if (descriptor >= 0)
            close(descriptor);
        descriptor = -1;
    }
    free(sidecar);
    free(target);
    return descriptor;
}

bool file_make_folders(const char *folder, Error *error)
{
    if (file_exists(folder))
        return true;
    char *parent = file_folder_of(folder);
    bool ok = strcmp(parent, folder) == 0 || file_make_folders(parent, error);
    free(parent);
    if (ok && mkdir(folder, 0777) != 0 && errno != EEXIST)
        return error_errno(error, "can't create the folder %s", folder);
    return ok;
}

char *file_data_path(const char *name)
{
    const char *data_home = getenv("XDG_DATA_HOME");
    if (data_home && *data_home)
        return xasprintf("%s/tunescope/%s", data_home, name);
    const char *home = getenv("HOME");
    return xasprintf("%s/.local/share/tunescope/%s", home ? home : ".", name);
}
