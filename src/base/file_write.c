// Replacing a file so that nothing is lost, and making folders.
#include "base/file.h"

#include "base/installed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_is_stdout(const char *path)
{
    return strcmp(path, "-") == 0 || file_is_same(path, "/dev/stdout");
}

// The program's standard output or error if `path` names it; otherwise -1.
static int own_output(const char *path)
{
    return file_is_stdout(path)                ? STDOUT_FILENO
           : file_is_same(path, "/dev/stderr") ? STDERR_FILENO
                                               : -1;
}

bool file_is_stream(const char *path)
{
    struct stat status;
    return own_output(path) >= 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

// Some file systems report a full disk only at the sync or the close. One that can't sync says
// EINVAL, as a stream does.
static bool write_and_close(int descriptor, const char *bytes, size_t length)
{
    bool ok = true;
    for (size_t done = 0; done < length && ok;) {
        ssize_t count = write(descriptor, bytes + done, length - done);
        ok = count >= 0 || errno == EINTR;
        done += count > 0 ? (size_t)count : 0;
    }
    ok = ok && (fsync(descriptor) == 0 || errno == EINVAL);
    return close(descriptor) == 0 && ok;
}

static bool write_stream(const char *path, const char *bytes, size_t length, Error *error)
{
    // Opening our own output again would write from its start, over what is there.
    int own = own_output(path);
    int descriptor =
        own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return (descriptor >= 0 && write_and_close(descriptor, bytes, length)) ||
           error_errno(error, "can't write %s", path);
}

// A rename lasts through a power cut only once its folder is synced.
static void sync_folder_of(const char *path)
{
    SCOPED char *folder = file_folder_of(path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

// With the owner and permissions of `old`, which may be NULL.
static int create_like(const char *path, const struct stat *old)
{
    unlink(path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (descriptor >= 0 && old) {
        // Only root may give a file away; others keep at least its group.
        if (fchown(descriptor, old->st_uid, old->st_gid) != 0)
            (void)!fchown(descriptor, (uid_t)-1, old->st_gid);
        fchmod(descriptor, old->st_mode & 07777);
    }
    return descriptor;
}

static bool replace(const char *path, const struct stat *old, const char *bytes, size_t length,
                    Error *error)
{
    static atomic_uint serial;
    SCOPED char *target = file_follow_links(path);
    SCOPED char *temporary = xasprintf("%s.%ld-%u.tmp", target, (long)getpid(), serial++);
    int descriptor = create_like(temporary, old);
    bool ok = descriptor >= 0 && write_and_close(descriptor, bytes, length) &&
              rename(temporary, target) == 0;
    if (ok) {
        sync_folder_of(target);
    } else {
        error_errno(error, "can't write %s%s", path,
                    old && descriptor < 0 ? ": can't create its replacement in that folder" : "");
        unlink(temporary);
    }
    return ok;
}

bool file_write_atomic(const char *path, const char *bytes, size_t length, Error *error)
{
    if (file_is_stream(path))
        return write_stream(path, bytes, length, error);
    if (!file_check_not_installed(path, error))
        return false;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists ? eaccess(path, W_OK) != 0 : errno != ENOENT)
        return error_errno(error, "can't write %s", path);
    return replace(path, exists ? &old : NULL, bytes, length, error);
}

// The XDG rules want 0700 for the data folder, for those in it, and for any made on the way to it.
static mode_t mode_for(const char *folder)
{
    SCOPED char *data = file_data_path(""), *slashed = xasprintf("%s/", folder);
    bool is_private = text_starts_with(slashed, data) || text_starts_with(data, slashed);
    return is_private ? 0700 : 0777;
}

bool file_make_folders(const char *folder, Error *error)
{
    if (!file_check_not_installed(folder, error))
        return false;
    if (file_exists(folder))
        return true;
    SCOPED char *parent = file_folder_of(folder);
    bool ok = strcmp(parent, folder) == 0 || file_make_folders(parent, error);
    if (ok && mkdir(folder, mode_for(folder)) != 0 && errno != EEXIST)
        return error_errno(error, "can't create the folder %s", folder);
    return ok;
}

char *file_make_temporary_folder(const char *purpose, Error *error)
{
    const char *parent = getenv("TMPDIR");
    char *path = xasprintf("%s/tunescope-%s-XXXXXX", parent && *parent ? parent : "/tmp", purpose);
    if (mkdtemp(path))
        return path;
    error_errno(error, "can't create %s", path);
    free(path);
    return NULL;
}
