#include "worker/executable.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORKER_NAME "tunescope-worker"

// dladdr would give the name that the file was loaded by, which may be a link, or relative to a
// folder that the program has since left.
static char *find_own_folder(Error *error)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) {
        error_errno(error, "can't read /proc/self/maps");
        return NULL;
    }
    uintptr_t here = (uintptr_t)worker_build_stamp;
    SCOPED char *line = NULL;
    char *folder = NULL, *dash;
    for (size_t room = 0; !folder && getline(&line, &room, maps) > 0;)
        if (strtoull(line, &dash, 16) <= here && here < strtoull(dash + 1, NULL, 16) &&
            strchr(line, '/'))
            folder = file_folder_of(strchr(line, '/'));
    fclose(maps);
    if (!folder)
        error_set(error, ERROR_DEVICE, "this program's file is not in /proc/self/maps");
    return folder;
}

static bool has_build_stamp(int descriptor)
{
    struct stat status = {0};
    fstat(descriptor, &status);
    size_t bytes = (size_t)status.st_size;
    void *content = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (content == MAP_FAILED)
        return false;
    bool found = memmem(content, bytes, worker_build_stamp, strlen(worker_build_stamp) + 1);
    munmap(content, bytes);
    return found;
}

static int open_if_usable(const char *path, Error *error)
{
    int opened = access(path, X_OK) == 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    int descriptor = opened < 0 ? -1 : fcntl(opened, F_DUPFD_CLOEXEC, WORKER_LOWEST_DESCRIPTOR);
    if (descriptor < 0 && errno != ENOENT && errno != ENOTDIR)
        error_errno(error, "can't run %s", path);
    if (opened >= 0)
        close(opened);
    if (descriptor < 0 || has_build_stamp(descriptor))
        return descriptor;
    error_set(error, ERROR_DEVICE, "%s is of another build than %s; install the two together", path,
              worker_build_stamp);
    close(descriptor);
    return -1;
}

// A file that is there but unusable is the likelier cause, and the nearest one most of all.
static int search_folders(const char *own, Error *error)
{
    error_set(error, ERROR_DEVICE,
              WORKER_NAME " is neither in %s nor in %s from there; install the two together", own,
              worker_folders[1]);
    Error farther;
    int descriptor = -1;
    for (const char *const *folder = worker_folders; descriptor < 0 && *folder; folder++) {
        SCOPED char *path = **folder == '/' ? xasprintf("%s/" WORKER_NAME, *folder)
                            : folder == worker_folders
                                ? xasprintf("%s/" WORKER_NAME, own)
                                : xasprintf("%s/%s/" WORKER_NAME, own, *folder);
        descriptor = open_if_usable(path, error);
        error = file_exists(path) ? &farther : error;
    }
    return descriptor;
}

int worker_executable(Error *error)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int found = -1;
    pthread_mutex_lock(&mutex);
    SCOPED char *own = found < 0 ? find_own_folder(error) : NULL;
    if (own)
        found = search_folders(own, error);
    int descriptor = found;
    pthread_mutex_unlock(&mutex);
    return descriptor;
}

char *worker_file_beside(const char *name, Error *error)
{
    int executable = worker_executable(error);
    if (executable < 0)
        return NULL;
    char link[32], target[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", executable);
    SCOPED char *folder =
        file_folder_of(readlink(link, target, sizeof target - 1) > 0 ? target : link);
    SCOPED char *path = xasprintf("%s/%s", folder, name);
    if (file_exists(path))
        return xstrdup(path);
    error_set(error, ERROR_DEVICE, "%s is missing; install it together with " WORKER_NAME, path);
    return NULL;
}
