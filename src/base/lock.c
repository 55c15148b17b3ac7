#include "base/lock.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/installed.h"
#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define TIMEOUT_VARIABLE "TUNESCOPE_LOCK_TIMEOUT"

enum { USUAL_HOLD_SECONDS = 1, UNWATCHED_SECONDS = 2, FILE_SECONDS = 20 };
enum { RETRY_MICROSECONDS = 1000, LATE_RETRY_MICROSECONDS = 10000 };

static _Thread_local LockWatcher thread_watcher;

void lock_set_watcher(LockWatcher watcher)
{
    thread_watcher = watcher;
}

bool lock_wait(LockWait *wait, Error *error)
{
    const LockWatcher *watcher = &wait->watcher;
    const char *setting = getenv(TIMEOUT_VARIABLE);
    double most = wait->most_seconds;
    if (setting && *setting && !number_parse_duration(setting, &most, error))
        return error_prefix(error, TIMEOUT_VARIABLE);
    if (wait->started <= 0)
        wait->started = clock_now();
    double waited = clock_now() - wait->started;
    if (waited >= most)
        return error_set(error, ERROR_IO,
                         "gave up waiting for %s after %g s: another process holds its lock",
                         wait->what, most);
    // A cancelled tuning still has its winners to store, so a usual wait is never cut short.
    if (waited >= wait->usual_hold && watcher->tell) {
        if (!wait->told) {
            SCOPED char *message =
                xasprintf("Waiting for %s, for up to %g s: another process holds its "
                          "lock.",
                          wait->what, most);
            watcher->tell(watcher->context, message);
        }
        wait->told = true;
        if (watcher->is_interrupted(watcher->context))
            return error_set(error, ERROR_INTERRUPTED,
                             "interrupted while waiting for the lock of %s", wait->what);
    }
    usleep(waited >= wait->usual_hold ? LATE_RETRY_MICROSECONDS : RETRY_MICROSECONDS);
    return true;
}

static LockWait wait_for_file(const char *path)
{
    return (LockWait){path, USUAL_HOLD_SECONDS,
                      thread_watcher.tell ? FILE_SECONDS : UNWATCHED_SECONDS, thread_watcher};
}

// On NFS, a file that another machine has removed is stale: that too is the end of its lock.
static bool acquire(int descriptor, int operation, LockWait *wait, Error *error)
{
    while (flock(descriptor, operation | LOCK_NB) != 0 && errno != ESTALE) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return error_errno(error, "can't lock %s", wait->what);
        if (!lock_wait(wait, error))
            return false;
    }
    return true;
}

bool lock_descriptor(int descriptor, int operation, const char *path, Error *error)
{
    LockWait wait = wait_for_file(path);
    return acquire(descriptor, operation, &wait, error);
}

static char *lock_path_for(const char *path)
{
    SCOPED char *target = file_follow_links(path);
    return xasprintf("%s.lock", target);
}

static int open_lock_file(const char *lock_path)
{
    int descriptor = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor >= 0 || errno != EACCES)
        return descriptor;
    // Another user's may be read-only, which is enough for a local lock. If it has gone since, the
    // first way works now.
    descriptor = open(lock_path, O_RDONLY | O_CLOEXEC);
    return descriptor >= 0 ? descriptor : open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
}

// Whether the name still leads to the open file, whose status it gives.
static bool is_named(int descriptor, const char *lock_path, struct stat *held)
{
    // Opening the folder makes an NFS client drop the names that it remembers, if they have
    // changed.
    SCOPED char *folder = file_folder_of(lock_path);
    int listing = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listing >= 0)
        close(listing);
    struct stat named;
    return fstat(descriptor, held) == 0 && stat(lock_path, &named) == 0 &&
           held->st_dev == named.st_dev && held->st_ino == named.st_ino;
}

// A holder removes the file before it lets go, so a lock counts only while its file has the name.
int file_lock(const char *path, Error *error)
{
    if (!file_check_not_installed(path, error))
        return -1;
    SCOPED char *lock_path = lock_path_for(path);
    LockWait wait = wait_for_file(path);
    struct stat held;
    int lock;
    while ((lock = open_lock_file(lock_path)) >= 0) {
        bool acquired = acquire(lock, LOCK_EX, &wait, error);
        if (acquired && is_named(lock, lock_path, &held))
            break;
        close(lock);
        if (!acquired || !lock_wait(&wait, error))
            return -1;
    }
    if (lock < 0)
        error_errno(error, "can't write %s: can't lock %s", path, lock_path);
    return lock;
}

void file_unlock(int lock, const char *path)
{
    SCOPED char *lock_path = lock_path_for(path);
    struct stat held;
    // One that holds anything is somebody's own file.
    if (is_named(lock, lock_path, &held) && held.st_size == 0)
        unlink(lock_path);
    // A worker that is just starting may still hold a copy of the descriptor.
    flock(lock, LOCK_UN);
    close(lock);
}
