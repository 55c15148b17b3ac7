#include "capture/folder.h"

#include "base/file.h"
#include "base/installed.h"
#include "base/lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// The magic without its version, so that a later release's folder is refused as such.
enum { FAMILY_LENGTH = sizeof COUNTS_MAGIC - 3 };

bool capture_is_folder(const char *path)
{
    SCOPED char *name = xasprintf("%s/" COUNTS_FILE, path);
    char start[FAMILY_LENGTH];
    int file = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is = file >= 0 && read(file, start, sizeof start) == sizeof start &&
              memcmp(start, COUNTS_MAGIC, sizeof start) == 0;
    if (file >= 0)
        close(file);
    return is;
}

CaptureCounts *capture_folder_counts(const char *path, Error *error)
{
    SCOPED char *name = xasprintf("%s/" COUNTS_FILE, path);
    SCOPED Text bytes = {0};
    if (access(path, R_OK | X_OK) != 0)
        error_errno(error, "can't read %s", path);
    else if (!capture_is_folder(path))
        error_set(error, ERROR_INPUT, "%s is not a folder that `capture` wrote", path);
    else if (!file_read(name, MEBIBYTE, &bytes, error))
        return NULL;
    else if (!text_starts_with(bytes.data, COUNTS_MAGIC))
        error_set(error, ERROR_INPUT, "%s was captured by a later version of tunescope", path);
    else if (bytes.length != sizeof(CaptureCounts))
        error_set(error, ERROR_INPUT, "%s is damaged: it has %zu bytes, not %zu", name,
                  bytes.length, sizeof(CaptureCounts));
    else
        return (CaptureCounts *)text_take(&bytes);
    return NULL;
}

uint64_t capture_counts_launches(const CaptureCounts *counts)
{
    uint64_t launches = counts->unlisted_launches;
    for (size_t i = 0; i < LAUNCH_SLOTS; i++)
        launches += counts->slots[i].launches;
    return launches;
}

// Returns the bytes of the files that stay. Those whose names end in `removed` don't.
static uint64_t sweep(const char *folder, const char *const *removed)
{
    DIR *listing = opendir(folder);
    uint64_t bytes = 0;
    for (const struct dirent *item; listing && (item = readdir(listing));) {
        for (const char *const *ending = removed; ending && *ending; ending++)
            if (text_ends_with(item->d_name, *ending))
                unlinkat(dirfd(listing), item->d_name, 0);
        struct stat status;
        if (fstatat(dirfd(listing), item->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            bytes += (uint64_t)status.st_size;
    }
    if (listing)
        closedir(listing);
    return bytes;
}

// Only while no other program is being captured into it.
static void forget_unfinished(const char *path, CaptureCounts *counts)
{
    static const char *const endings[] = {".before", ".after", NULL};
    SCOPED char *programs = xasprintf("%s/" PROGRAMS_FOLDER, path);
    counts->bytes = sweep(programs, NULL);
    for (LaunchCount *count = counts->slots; count < counts->slots + LAUNCH_SLOTS; count++) {
        if (!count->key)
            continue;
        // A launch that crashed the program has its inputs, and keeps them.
        count->is_claimed = count->has_inputs;
        SCOPED char *folder = xasprintf("%s/" LAUNCH_FOLDER, path, (uint64_t)count->key);
        counts->bytes += sweep(folder, !count->has_inputs    ? endings
                                       : !count->has_outputs ? endings + 1
                                                             : NULL);
    }
}

static bool is_empty(const char *path)
{
    DIR *listing = opendir(path);
    size_t count = 0;
    while (listing && count <= 2 && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count == 2;
}

static bool start_folder(const char *path, Error *error)
{
    if (!is_empty(path))
        return error_set(error, ERROR_USAGE,
                         "%s holds other files than a capture's; name a new or empty folder", path);
    SCOPED char *name = xasprintf("%s/" COUNTS_FILE, path);
    SCOPED CaptureCounts *counts = xcalloc(1, sizeof *counts);
    strcpy(counts->magic, COUNTS_MAGIC);
    chmod(path, 0700);
    return file_write_atomic(name, (const char *)counts, sizeof *counts, error) &&
           (chmod(name, 0600) == 0 || error_errno(error, "can't make %s private", name));
}

static bool make_private_folder(const char *parent, const char *name, Error *error)
{
    SCOPED char *path = xasprintf("%s%s", parent, name);
    return mkdir(path, 0700) == 0 || errno == EEXIST || error_errno(error, "can't create %s", path);
}

static bool open_counts(CaptureSession *session, const char *path, uint64_t most_bytes,
                        Error *error)
{
    SCOPED CaptureCounts *checked = capture_folder_counts(path, error);
    SCOPED char *name = xasprintf("%s/" COUNTS_FILE, path);
    if (!checked)
        return false;
    session->lock = open(name, O_RDWR | O_CLOEXEC);
    CaptureCounts *counts = session->lock < 0 ? MAP_FAILED
                                              : mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE,
                                                     MAP_SHARED, session->lock, 0);
    if (counts == MAP_FAILED)
        return error_errno(error, "can't write %s", name);
    if (flock(session->lock, LOCK_EX | LOCK_NB) == 0)
        forget_unfinished(path, counts);
    flock(session->lock, LOCK_SH);
    counts->most_bytes = most_bytes;
    session->processes = counts->processes;
    session->launches = capture_counts_launches(counts);
    munmap(counts, sizeof *counts);
    return true;
}

bool capture_session_begin(CaptureSession *session, const char *path, uint64_t most_bytes,
                           Error *error)
{
    *session = (CaptureSession){.lock = -1};
    SCOPED char *parent = xstrdup(path);
    for (size_t length = strlen(parent); length > 1 && parent[length - 1] == '/';)
        parent[--length] = '\0';
    SCOPED char *above = file_folder_of(parent);
    if (!file_check_not_installed(path, error) || !file_make_folders(above, error) ||
        !make_private_folder(path, "", error))
        return false;
    // Several captures may start at once, as the ranks of an MPI job do.
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return error_errno(error, "can't capture into %s", path);
    bool ok = lock_descriptor(folder, LOCK_EX, path, error) &&
              (capture_is_folder(path) || start_folder(path, error)) &&
              open_counts(session, path, most_bytes, error) &&
              make_private_folder(path, "/" PROGRAMS_FOLDER, error) &&
              make_private_folder(path, "/" LAUNCHES_FOLDER, error) &&
              ((session->path = realpath(path, NULL)) || error_errno(error, "can't read %s", path));
    close(folder);
    if (!ok)
        capture_session_end(session);
    return ok;
}

void capture_session_end(CaptureSession *session)
{
    if (session->lock >= 0)
        close(session->lock);
    free(session->path);
    *session = (CaptureSession){.lock = -1};
}
